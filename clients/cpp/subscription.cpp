#include "clients/cpp/subscription.hpp"

#include "clients/cpp/feed.hpp"

namespace quipu {

subscription& subscription::operator=(subscription&& other) noexcept {
  cancel();
  feed_ = std::move(other.feed_);
  return *this;
}

result<delivery> subscription::next() {
  return feed_->next();
}

void subscription::cancel() {
  if (feed_) {
    feed_->cancel();
  }
}

}  // namespace quipu
