#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "clients/cpp/subscription.hpp"

namespace quipu {

/// The reads behind a subscription. It asks for the next page before the last one is consumed.
class feed : public std::enable_shared_from_this<feed> {
public:
  struct source {
    std::function<void(query, callback<page>)> read;
    /// Runs a task after the reads made so far have been sent.
    std::function<void(std::function<void()>)> post;
    std::function<bool()> may_block;
  };

  /// Only the book, tag and `from` of `stream` count. `on_delivery` may be empty.
  static std::shared_ptr<feed> start(source from, query stream, callback<delivery> on_delivery);
  feed(source from, query stream, callback<delivery> on_delivery);

  result<delivery> next();
  void cancel();

private:
  void pull();
  void take(result<page> found);
  void deliver();

  source source_;
  callback<delivery> on_delivery_;

  // Held while `on_delivery_` runs, which may cancel.
  std::recursive_mutex mutex_;
  std::condition_variable_any changed_;
  query next_read_;
  bool pulling_ = false;
  bool after_gap_ = false;
  std::deque<delivery> ready_;
  /// Follows all that is ready.
  std::optional<error> end_;
  bool silenced_ = false;
};

}  // namespace quipu
