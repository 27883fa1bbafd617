#include "messages/store/requests.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu::stores {

constexpr auto view_policy_names = std::to_array<std::string_view>({"none", "local", "backed_up"});

std::string_view name_of(view_policy policy) {
  return raw(policy) < view_policy_names.size() ? view_policy_names.at(raw(policy)) : "unknown";
}

result<view_policy> parse_view_policy(std::string_view text) {
  const auto* found = std::ranges::find(view_policy_names, text);
  if (found == view_policy_names.end()) {
    return fail(error_code::invalid, fmt::format("{} is not one of {}", in_quotes(text),
                                                 fmt::join(view_policy_names, ", ")));
  }
  return static_cast<view_policy>(found - view_policy_names.begin());
}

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
