#pragma once

#include "messages/store/requests.hpp"

// What a request must be, for the client half and the actor alike.

namespace quipu::stores {

constexpr bool is_patch(change_kind kind) {
  return kind == change_kind::json_patch || kind == change_kind::merge_patch;
}

/// Returns the text as it is stored.
result<std::string_view> check_document(std::string_view json);
result<> check_object(std::string_view store, std::string_view key);
result<> check(const get_request& request);
result<> check(const list_request& request);
result<> check(const versions_request& request);
/// Also brings its JSON into the form that is stored.
result<> check(write_request& request);
result<> check(const settings& wanted);

error no_such_object(std::string_view key);

}  // namespace quipu::stores
