#include "messages/store/requests.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu::stores {

bool version_set::has(const object& found) const {
  return found.exists() && (any || std::ranges::find(versions, found.version) != versions.end());
}

condition condition::version_is(seqnum version) {
  return version == no_seqnum ? condition{.none_match = version_set{.any = true}}
                              : condition{.match = version_set{.versions = {version}}};
}

result<> condition::check(const object& found) const {
  if ((!match || match->has(found)) && (!none_match || !none_match->has(found))) {
    return {};
  }
  const std::string state =
      found.exists() ? fmt::format("is at version {}", raw(found.version)) : "does not exist";
  return fail({error_code::condition_failed,
               fmt::format("the object {} {}: read it again", in_quotes(found.key), state),
               found.version});
}

}  // namespace quipu::stores
