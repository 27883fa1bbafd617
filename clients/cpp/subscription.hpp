#pragma once

#include <memory>
#include <vector>

#include "messages/logbook.hpp"

namespace quipu {

class feed;

/// The next records of a subscription. Only one that reports a gap can be empty.
struct delivery {
  std::vector<record> records;
  /// Records between the last delivery and this one were trimmed before they could be read.
  bool after_gap = false;
};

/// Follows a book or a tag, in order and across failovers, until it is cancelled or destroyed.
class subscription {
public:
  explicit subscription(std::shared_ptr<feed> source) : feed_{std::move(source)} {}
  subscription(subscription&&) = default;
  subscription& operator=(subscription&& other) noexcept;
  ~subscription() { cancel(); }

  /// Waits for the next delivery of a subscription that has no callback. An error is final.
  result<delivery> next();
  /// Wakes `next` with an error. Once this returns, the callback is not running and never will
  /// again, unless it is the caller.
  void cancel();

private:
  std::shared_ptr<feed> feed_;
};

}  // namespace quipu
