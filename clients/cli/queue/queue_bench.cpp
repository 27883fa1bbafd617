#include "clients/cli/queue/queue_bench.hpp"

#include <deque>

#include "clients/cli/closed_loop.hpp"
#include "clients/cli/random_load.hpp"
#include "clients/cli/waiting.hpp"
#include "clients/cpp/queue/queue.hpp"

namespace quipu::queues {
namespace {

/// An operation is a single push, and then the claim and acknowledgement of one message. It claims
/// only as many as it has pushed, so the queue keeps its depth.
class message_flow {
public:
  message_flow(const queue& target, const bench_shape& shape, random_load& random)
      : target_{target}, shape_{shape}, random_{random} {}

  void start(closed_loop& loop, instant started) {
    ++open_pushes_;
    target_.push({random_.data()}, [this, &loop, started](const result<receipt>& pushed) {
      --open_pushes_;
      if (pushed) {
        unclaimed_.push_back(started);
      }
      claim_more(loop);
      if (!pushed) {
        loop.failed(pushed.error());
      }
    });
  }

private:
  using starts = std::vector<instant>;

  // A claim that is not full waits while more pushes are on their way and another claim is.
  void claim_more(closed_loop& loop) {
    while (!unclaimed_.empty() && open_claims_ < shape_.consumers &&
           (unclaimed_.size() >= shape_.batch || open_pushes_ == 0 || open_claims_ == 0)) {
      const auto count = static_cast<std::uint32_t>(std::min(unclaimed_.size(), shape_.batch));
      starts taken{unclaimed_.begin(), unclaimed_.begin() + count};
      unclaimed_.erase(unclaimed_.begin(), unclaimed_.begin() + count);
      ++open_claims_;
      target_.claim({.max = count},
                    [this, &loop, taken = std::move(taken)](const auto& claimed) mutable {
                      --open_claims_;
                      on_claimed(loop, std::move(taken), claimed);
                    });
    }
  }

  void on_claimed(closed_loop& loop, starts taken, const result<message_list>& claimed) {
    if (!claimed || claimed->messages.empty()) {
      claim_more(loop);
      fail_all(loop, taken.size(),
               claimed ? error{error_code::absent, "a message is missing"} : claimed.error());
      return;
    }
    unclaimed_.insert(unclaimed_.begin(), taken.begin() + claimed->messages.size(), taken.end());
    taken.resize(claimed->messages.size());
    claim_more(loop);
    settlement acks;
    acks.receipts.reserve(taken.size());
    for (const queued_message& each : claimed->messages) {
      acks.receipts.push_back(each.receipt);
    }
    target_.settle(std::move(acks), [&loop, size = shape_.size,
                                     taken = std::move(taken)](const result<settled>& acked) {
      acked ? count_acks(loop, taken, *acked, size) : fail_all(loop, taken.size(), acked.error());
    });
  }

  // The last operation to end takes this object with it.
  static void count_acks(closed_loop& loop, const starts& taken, const settled& acked,
                         std::uint64_t size) {
    for (std::size_t index = 0; index < taken.size(); ++index) {
      acked.accepted[index] ? loop.succeeded(taken[index], size)
                            : loop.failed({error_code::refused, "a receipt was stale"});
    }
  }

  static void fail_all(closed_loop& loop, std::size_t count, const error& why) {
    for (; count > 0; --count) {
      loop.failed(why);
    }
  }

  const queue& target_;
  const bench_shape& shape_;
  random_load& random_;
  std::deque<instant> unclaimed_;
  std::uint64_t open_pushes_ = 0;
  std::uint64_t open_claims_ = 0;
};

measurement push_only(client& cluster, const queue& target, const load_shape& load,
                      random_load& random, std::uint64_t size) {
  return closed_loop::run(cluster, load, [&](closed_loop& loop, instant started) {
    target.push({random.data()}, [&loop, started, size](const result<receipt>& pushed) {
      pushed ? loop.succeeded(started, size) : loop.failed(pushed.error());
    });
  });
}

}  // namespace

result<> run_bench(const invocation& run, const bench_shape& shape) {
  constexpr std::size_t most_overhead_bytes = 512;
  catch_interruptions();
  const queue target{run.cluster, shape.queue};
  random_load random{shape.size};
  const load_shape load{
      std::min(shape.in_flight, session::backlog_bytes / (shape.size + most_overhead_bytes)),
      shape.length, shape.count};
  if (shape.depth != 0 || shape.fill) {
    const load_shape backlog =
        shape.depth == 0 ? load : load_shape{load.in_flight, {}, shape.depth};
    const auto filled = push_only(run.cluster, target, backlog, random, shape.size);
    if (shape.fill || filled.first_error) {
      return report(run, "pushes", filled);
    }
  }
  message_flow flow{target, shape, random};
  return report(run, "messages",
                closed_loop::run(run.cluster, load, std::bind_front(&message_flow::start, &flow)));
}

}  // namespace quipu::queues
