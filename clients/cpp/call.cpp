#include "clients/cpp/call.hpp"

#include "messages/relay/parts.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

template <class Visitor>
void for_each_book(entry& request, Visitor&& visit) {
  std::visit(
      [&](auto& action) {
        if constexpr (requires { action.book; }) {
          visit(action.book);
        } else {
          for (auto& each : action) {
            visit(each.book);
          }
        }
      },
      request.action);
  for (guard& each : request.guards) {
    visit(each.book);
  }
}

}  // namespace

result<std::string> take_color(std::string& book) {
  if (book.find_first_of("@:") == std::string::npos) {
    return std::string{main_color};
  }
  return parse_book(book).map([&](book_name name) {
    book = std::move(name.book);
    return std::move(name.color);
  });
}

result<std::string> take_color(entry& request) {
  if (relay::spans_colors(request)) {
    return relay::check_unconditional(request).map([] { return std::string{several_colors}; });
  }
  result<std::string> color{main_color};
  for_each_book(request, [&](std::string& book) {
    if (color) {
      color = take_color(book);
    }
  });
  return color;
}

}  // namespace quipu
