#include "clients/cpp/flow/worker.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "clients/cpp/session_access.hpp"
#include "messages/flow/requests.hpp"
#include "messages/steady_clock.hpp"

namespace quipu::flow {
namespace {

/// How long a worker that stops waits for the cluster to take its runs back.
constexpr duration parting_patience = std::chrono::seconds{2};

}  // namespace

using job = std::function<void()>;

/// It holds no more than the worker's attempts and exchanges bring.
class job_queue {
public:
  void push(job next) {
    {
      const std::lock_guard lock{mutex_};
      jobs_.push_back(std::move(next));
    }
    arrived_.notify_one();
  }

  job take_one() {
    std::unique_lock lock{mutex_};
    arrived_.wait(lock, [&] { return !jobs_.empty(); });
    job first = std::move(jobs_.front());
    jobs_.pop_front();
    return first;
  }

  std::deque<job> take_all(instant until) {
    std::unique_lock lock{mutex_};
    arrived_.wait_until(lock, std::min(until, steady_now() + std::chrono::hours{1}),
                        [&] { return !jobs_.empty(); });
    return std::exchange(jobs_, {});
  }

private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<job> jobs_;
};

class worker::loop {
public:
  loop(const logbooks& cluster, worker_options options)
      : access_{cluster}, options_{std::move(options)} {}

  void run(std::vector<flow_definition> flows) {
    std::vector<std::jthread> step_threads;
    step_threads.reserve(options_.step_threads);
    while (step_threads.size() < options_.step_threads) {
      step_threads.emplace_back([this] {
        while (const job next = bodies_.take_one()) {
          next();
        }
      });
    }
    executor working{random_token(), std::move(flows), options_, std::bind_front(&loop::send, this),
                     std::bind_front(&loop::run_body, this)};
    while (!is_stopping_) {
      turn(working, instant::max());
    }
    working.wind_down();
    while (!running_.empty()) {
      turn(working, instant::max());
    }
    for (const instant end = steady_now() + parting_patience;
         !working.is_idle() && steady_now() < end;) {
      turn(working, end);
    }
    for (std::size_t count = 0; count < step_threads.size(); ++count) {
      bodies_.push(nullptr);
    }
  }

  void stop() {
    inbox_->push([this] { is_stopping_ = true; });
  }

private:
  void turn(executor& working, instant until) {
    for (const job& each : inbox_->take_all(std::min(until, working.work(steady_now())))) {
      each();
    }
    while (!quick_outcomes_.empty()) {
      for (const job& each : std::exchange(quick_outcomes_, {})) {
        each();
      }
    }
  }

  // Nothing empties the inbox once the loop has ended, and the replies in it go with it.
  void send(exchange asked, callback<exchange_reply> done) {
    access_.run<exchange_reply>(
        options_.color, 0,
        [asked = std::move(asked)](session& log, callback<exchange_reply> then) {
          ask(log, asked, std::move(then));
        },
        [inbox = inbox_, done = std::move(done)](result<exchange_reply> reply) mutable {
          inbox->push([done = std::move(done), reply = std::move(reply)]() mutable {
            done(std::move(reply));
          });
        });
  }

  void run_body(job work, job then) {
    if (options_.step_threads == 0) {
      work();
      return quick_outcomes_.push_back(std::move(then));
    }
    running_.emplace(++serial_, std::move(then));
    bodies_.push([this, work = std::move(work), number = serial_] {
      work();
      inbox_->push([this, number] { running_.extract(number).mapped()(); });
    });
  }

  session_access access_;
  worker_options options_;
  std::shared_ptr<job_queue> inbox_ = std::make_shared<job_queue>();
  job_queue bodies_;
  /// What follows each body that is on another thread.
  std::map<std::uint64_t, job> running_;
  std::vector<job> quick_outcomes_;
  std::uint64_t serial_ = 0;
  bool is_stopping_ = false;
};

worker::worker(const logbooks& cluster, std::vector<flow_definition> flows, worker_options options)
    : loop_{std::make_unique<loop>(cluster, std::move(options))},
      thread_{&loop::run, loop_.get(), std::move(flows)} {}

worker::~worker() {
  loop_->stop();
  thread_.join();
}

}  // namespace quipu::flow
