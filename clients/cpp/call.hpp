#pragma once

#include <string>
#include <variant>

#include "messages/logbook.hpp"
#include "messages/session.hpp"

namespace quipu {

struct operator_command {
  std::string name;
  std::string argument;
};

template <class Request, class Reply>
struct call_of {
  Request request;
  callback<Reply> done;
};

/// Anything that a library's client half does with a session.
struct session_task {
  /// It is given the session, or the reason why there is none.
  std::function<void(result<session*>)> run;
  /// About how many bytes it carries.
  std::size_t bytes = 0;

  void done(tl::unexpected<error> why) const { run(std::move(why)); }
};

/// Stands for the color of a multi-color append. No color has this name.
inline constexpr std::string_view several_colors = "*";

/// A request on its way from a caller to a session.
struct client_call {
  std::string color;
  std::variant<call_of<entry, receipt>, call_of<query, page>, call_of<aux_request, aux_value>,
               call_of<book_query, book_list>, call_of<operator_command, std::string>, session_task>
      body;

  void refuse(error why) const {
    std::visit([&](const auto& each) { each.done(fail(std::move(why))); }, body);
  }
};

/// Takes `@color` off the books that a request names, and returns that color.
result<std::string> take_color(std::string& book);
/// Leaves a multi-color append as it is, and returns `several_colors`.
result<std::string> take_color(entry& request);

}  // namespace quipu
