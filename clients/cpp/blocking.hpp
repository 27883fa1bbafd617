#pragma once

#include <future>
#include <memory>

#include "clients/cpp/io_thread.hpp"

namespace quipu {

inline tl::unexpected<error> blocked_in_callback() {
  return fail(error_code::invalid,
              "a blocking call was made from a callback, where it could never finish: use the "
              "form that takes a callback");
}

/// Calls `start` with a callback, and waits for what that is given.
template <class T, class Start>
result<T> await(const io_thread& thread, Start&& start) {
  if (thread.is_current()) {
    return blocked_in_callback();
  }
  auto promise = std::make_shared<std::promise<result<T>>>();
  auto future = promise->get_future();
  start(callback<T>{[promise](result<T> outcome) { promise->set_value(std::move(outcome)); }});
  return future.get();
}

}  // namespace quipu
