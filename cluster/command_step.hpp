#pragma once

#include <functional>

#include <boost/json/value.hpp>

#include "cluster/coordinator.hpp"
#include "messages/spelling.hpp"

namespace quipu {

/// Nothing while the command waits.
using command_progress = std::optional<result<boost::json::value>>;
using command_step = std::function<command_progress(const situation&, wishes&)>;

inline command_step at_once(result<boost::json::value> known) {
  return [known = std::move(known)](const situation&, wishes&) { return std::optional{known}; };
}

inline std::string text_in(const boost::json::object& argument, std::string_view key) {
  const boost::json::value* found = argument.if_contains(key);
  return found != nullptr && found->is_string() ? std::string{found->get_string()} : "";
}

inline bool flag_in(const boost::json::object& argument, std::string_view key) {
  const boost::json::value* found = argument.if_contains(key);
  return found != nullptr && *found == true;
}

inline auto no_such_node(const std::string& name) {
  return fail(error_code::absent, "there is no node " + in_quotes(name) + ": see `quipu status`");
}

}  // namespace quipu
