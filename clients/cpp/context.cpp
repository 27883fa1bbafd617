#include "clients/cpp/context.hpp"

#include "clients/cpp/shared_position.hpp"

namespace quipu {

context::context(const client& owner, ticket start) : context{owner.thread(), std::move(start)} {}

context::context(std::shared_ptr<io_thread> thread, ticket start)
    : logbooks{std::move(thread), std::make_shared<shared_position>(std::move(start))} {}

result<context> context::from_text(const client& owner, std::string_view text) {
  return ticket::parse(text).map([&](ticket start) { return context{owner, std::move(start)}; });
}

context context::child() const {
  return {thread(), position()};
}

result<> context::join(const context& returned) {
  return kept_position()->join(returned.position());
}

result<> context::join(std::string_view text) {
  return ticket::parse(text).and_then([&](const ticket& to) { return kept_position()->join(to); });
}

ticket context::position() const {
  return kept_position()->get();
}

}  // namespace quipu
