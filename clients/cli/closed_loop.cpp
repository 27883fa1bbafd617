#include "clients/cli/closed_loop.hpp"

#include <cmath>

#include "clients/cli/console.hpp"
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

result<> report(const invocation& run, std::string_view noun, const measurement& seen) {
  const double seconds = std::chrono::duration<double>{std::max(seen.elapsed, duration{1})}.count();
  const auto rate = std::llround(static_cast<double>(seen.latencies.total()) / seconds);
  const double megabytes = static_cast<double>(seen.bytes) / seconds / 1e6;
  const auto quantile = [&](double fraction) { return seen.latencies.quantile(fraction).count(); };
  if (run.json) {
    print_line(fmt::format(R"({{"ops":{},"seconds":{:.3f},"ops_per_s":{},"mb_per_s":{:.3f},)"
                           R"("p50_us":{},"p99_us":{},"p999_us":{},"max_gap_us":{},"errors":{}}})",
                           seen.latencies.total(), seconds, rate, megabytes, quantile(0.5),
                           quantile(0.99), quantile(0.999), seen.max_gap.count(), seen.errors));
  } else {
    print_line(
        fmt::format("{} {} in {:.2f} s: {}/s, {:.1f} MB/s, {} errors\n"
                    "p50 {} us, p99 {} us, p99.9 {} us; longest gap {} us",
                    seen.latencies.total(), noun, seconds, rate, megabytes, seen.errors,
                    quantile(0.5), quantile(0.99), quantile(0.999), seen.max_gap.count()));
  }
  return seen.first_error ? fail(*seen.first_error) : result<>{};
}

}  // namespace quipu
