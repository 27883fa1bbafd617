#include <algorithm>

#include <absl/container/flat_hash_map.h>

#include "messages/json/json_patch.hpp"

namespace quipu {

void merge_into(exact_json& document, const exact_json& patch) {
  if (!patch.is(exact_json::kind::object)) {
    document.assign(patch);
    return;
  }
  absl::flat_hash_map<std::string, const exact_json*> unused;
  for (const exact_json& each : patch.items()) {
    unused.emplace(each.name(), &each);
  }
  exact_json merged{"{"};
  const auto keep = [&](const std::string& spelled_name, exact_json old, const exact_json* change) {
    if (change == nullptr) {
      merged.add_member(spelled_name, std::move(old));
    } else if (!change->is(exact_json::kind::null)) {
      merge_into(merged.add_member(spelled_name, std::move(old)), *change);
    }
  };
  if (document.is(exact_json::kind::object)) {
    for (exact_json& each : document.items()) {
      const auto change = unused.extract(each.name());
      const std::string spelled_name = each.spelled_name();
      keep(spelled_name, std::move(each), change ? change.mapped() : nullptr);
    }
  }
  for (const exact_json& each : patch.items()) {
    if (unused.contains(each.name())) {
      keep(each.spelled_name(), exact_json{}, &each);
    }
  }
  document.assign(std::move(merged));
}

}  // namespace quipu
