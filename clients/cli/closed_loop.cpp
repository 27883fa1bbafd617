#include "clients/cli/closed_loop.hpp"

#include "clients/cli/waiting.hpp"

namespace quipu {

measurement closed_loop::run(client& cluster, const load_shape& shape, operation start) {
  closed_loop loop{shape, std::move(start)};
  auto finished = loop.finished_.get_future();
  cluster.post([&] {
    loop.began_ = steady_now();
    loop.refill(loop.began_);
  });
  finished.wait();
  return std::move(loop.seen_);
}

closed_loop::closed_loop(const load_shape& shape, operation start)
    : shape_{shape}, start_{std::move(start)}, unstarted_{shape.count.value_or(no_limit)} {}

void closed_loop::succeeded(instant started, std::uint64_t bytes) {
  const instant now = steady_now();
  seen_.latencies.add(now - started);
  seen_.bytes += bytes;
  seen_.max_gap = std::max(seen_.max_gap, now - std::exchange(succeeded_at_, now).value_or(now));
  --open_;
  refill(now);
}

// The client has already retried for its whole timeout, so there is no point in going on.
void closed_loop::failed(const error& why) {
  if (seen_.errors++ == 0) {
    seen_.first_error = why;
  }
  unstarted_ = 0;
  --open_;
  refill(steady_now());
}

void closed_loop::refill(instant now) {
  if (std::exchange(refilling_, true)) {
    return;
  }
  if (interrupted() || (!shape_.count && now - began_ >= shape_.length)) {
    unstarted_ = 0;
  }
  while (unstarted_ > 0 && open_ < shape_.in_flight) {
    --unstarted_;
    ++open_;
    start_(*this, now);
  }
  refilling_ = false;
  if (open_ == 0) {
    seen_.elapsed = now - began_;
    // The waiting thread destroys this object at once, so the promise must not be a part of it.
    std::promise<void>{std::move(finished_)}.set_value();
  }
}

}  // namespace quipu
