#include "clients/cpp/feed.hpp"

#include "clients/cpp/blocking.hpp"
#include "messages/limits.hpp"

namespace quipu {
namespace {

constexpr std::size_t pages_ahead = 2;
constexpr std::chrono::seconds read_wait{30};

}  // namespace

std::shared_ptr<feed> feed::start(source from, query stream, callback<delivery> on_delivery) {
  auto started = std::make_shared<feed>(std::move(from), std::move(stream), std::move(on_delivery));
  started->pull();
  return started;
}

feed::feed(source from, query stream, callback<delivery> on_delivery)
    : source_{std::move(from)},
      on_delivery_{std::move(on_delivery)},
      next_read_{.book = std::move(stream.book),
                 .tag = std::move(stream.tag),
                 .from = stream.from,
                 .limit = limits::page_records,
                 .wait = read_wait} {}

result<delivery> feed::next() {
  if (on_delivery_) {
    return fail(error_code::invalid, "this subscription delivers to its callback");
  }
  if (!source_.may_block()) {
    return blocked_in_callback();
  }
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return !ready_.empty() || end_; });
  if (ready_.empty()) {
    return fail(*end_);
  }
  delivery taken = std::move(ready_.front());
  ready_.pop_front();
  lock.unlock();
  pull();
  return taken;
}

void feed::cancel() {
  const std::lock_guard lock{mutex_};
  silenced_ = true;
  ready_.clear();
  end_ = {error_code::unavailable, "the subscription was cancelled"};
  changed_.notify_all();
}

void feed::pull() {
  std::unique_lock lock{mutex_};
  if (end_ || ready_.size() >= pages_ahead || std::exchange(pulling_, true)) {
    return;
  }
  query request = next_read_;
  lock.unlock();
  source_.read(std::move(request), [self = shared_from_this()](result<page> found) {
    self->take(std::move(found));
    self->pull();
    if (self->on_delivery_) {
      self->source_.post([self] { self->deliver(); });
    }
  });
}

void feed::take(result<page> found) {
  const std::lock_guard lock{mutex_};
  pulling_ = false;
  if (end_) {
    return;
  }
  if (found) {
    next_read_.from = found->next;
    next_read_.consistency = std::move(found->ticket);
    next_read_.wait = read_wait;
    if (after_gap_ || !found->records.empty()) {
      ready_.push_back({std::move(found->records), std::exchange(after_gap_, false)});
    }
  } else if (found.error().code == error_code::trimmed && next_read_.from) {
    // Only the latest level is sure to know of the trim, and so to start beyond it.
    next_read_.from.reset();
    next_read_.consistency = latest{};
    next_read_.wait = {};
    after_gap_ = true;
  } else {
    end_ = std::move(found.error());
  }
  changed_.notify_all();
}

void feed::deliver() {
  std::unique_lock lock{mutex_};
  if (!ready_.empty()) {
    delivery taken = std::move(ready_.front());
    ready_.pop_front();
    on_delivery_(std::move(taken));
  } else if (end_ && !std::exchange(silenced_, true)) {
    on_delivery_(fail(*end_));
  }
  lock.unlock();
  pull();
}

}  // namespace quipu
