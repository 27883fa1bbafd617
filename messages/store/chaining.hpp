#pragma once

#include <memory>

#include "messages/logbook.hpp"

// For work that takes several requests.

namespace quipu::stores {

/// A callback that hands an error on to `done`, and otherwise calls `next(value, done)`, or
/// `next(done)` if there is no value.
template <class T, class Reply, class Next>
callback<T> or_fail(callback<Reply> done, Next next) {
  return [done = std::move(done), next = std::move(next)](result<T> outcome) mutable {
    if (!outcome) {
      done(fail(std::move(outcome.error())));
    } else if constexpr (std::is_void_v<T>) {
      next(std::move(done));
    } else {
      next(std::move(*outcome), std::move(done));
    }
  };
}

/// Calls `start(index, callback<void>)` for each index below `count`, and `done` once all have
/// ended, with the first error if there was one.
template <class Start>
void all_of(std::size_t count, Start&& start, callback<void> done) {
  struct progress {
    std::size_t open;
    callback<void> done;
    result<> outcome;
  };
  const callback<void> end_one =
      [all = std::make_shared<progress>(progress{count + 1, std::move(done)})](result<> outcome) {
        if (all->outcome) {
          all->outcome = std::move(outcome);
        }
        if (--all->open == 0) {
          all->done(std::move(all->outcome));
        }
      };
  for (std::size_t index = 0; index < count; ++index) {
    start(index, end_one);
  }
  end_one({});
}

}  // namespace quipu::stores
