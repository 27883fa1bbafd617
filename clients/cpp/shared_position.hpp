#pragma once

#include <mutex>

#include "messages/ticket.hpp"

namespace quipu {

/// A context's Ticket, which its callers and their callbacks both reach.
class shared_position {
public:
  explicit shared_position(ticket start) : ticket_{std::move(start)} {}

  result<> join(const ticket& other) {
    const std::lock_guard lock{mutex_};
    return ticket_.join(other);
  }

  ticket get() const {
    const std::lock_guard lock{mutex_};
    return ticket_;
  }

private:
  mutable std::mutex mutex_;
  ticket ticket_;
};

}  // namespace quipu
