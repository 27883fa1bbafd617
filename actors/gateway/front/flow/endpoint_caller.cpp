#include "actors/gateway/front/flow/endpoint_caller.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "actors/gateway/front/flow/function_call.hpp"
#include "actors/gateway/front/flow/protocol_json.hpp"
#include "messages/flow/requests.hpp"
#include "messages/flow/worker_link.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

constexpr std::uint32_t calls_at_once = 256;
constexpr std::size_t invocation_bytes = 16_MiB;
/// Of the histories that one color's calls hold. Past this, only small ones are taken on.
constexpr std::size_t all_invocation_bytes = 64_MiB;
constexpr std::size_t small_invocation_bytes = 128_KiB;

thread_local const endpoint_caller* caller_of_thread = nullptr;

}  // namespace

class endpoint_caller::color_worker : public std::enable_shared_from_this<color_worker> {
public:
  color_worker(endpoint_caller& owner, const boost::asio::any_io_executor& executor,
               std::string color)
      : owner_{owner},
        color_{std::move(color)},
        timer_{executor},
        link_{{.worker = random_token(),
               .take = calls_at_once,
               .wait = limits::read_wait,
               .calls_endpoints = true},
              std::bind_front(&color_worker::send, this),
              {std::bind_front(&color_worker::take, this),
               std::bind_front(&color_worker::serve_colors, this)}} {}

  void work_soon() {
    if (!std::exchange(work_posted_, true)) {
      boost::asio::post(timer_.get_executor(), [weak = weak_from_this()] {
        if (const auto self = weak.lock()) {
          self->work();
        }
      });
    }
  }

private:
  struct invocation {
    delivery task;
    std::size_t bytes = 0;
    /// Set once the whole history is there.
    bool is_called = false;
    std::shared_ptr<void> call;
  };

  void work() {
    work_posted_ = false;
    timer_.expires_at(std::min(link_.work(steady_now()), steady_now() + limits::read_wait));
    timer_.async_wait([weak = weak_from_this()](auto cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) {
        self->work_soon();
      }
    });
  }

  void send(const exchange& asked, callback<exchange_reply> done) {
    auto then = [weak = weak_from_this(), done = std::move(done)](result<exchange_reply> reply) {
      if (const auto self = weak.lock()) {
        done(std::move(reply));
        self->work_soon();
      }
    };
    const auto log = owner_.sessions_.use(color_);
    log ? ask(**log, asked, std::move(then)) : then(fail(log.error()));
  }

  void serve_colors(const std::vector<std::string>& colors) {
    for (const std::string& each : colors) {
      owner_.serve(timer_.get_executor(), each);
    }
  }

  void take(delivery& told, const ticket& position) {
    if (told.task || told.over) {
      forget(told.to.key);
    }
    if (told.task) {
      invocations_[told.to.key].task = {told.to,   true,         false, false,
                                        told.from, told.version, {},    told.callee};
    }
    const auto found = invocations_.find(told.to.key);
    if (found != invocations_.end() && !found->second.is_called) {
      gather(found->second, told, position);
    }
  }

  void gather(invocation& growing, delivery& page, const ticket& position) {
    delivery& task = growing.task;
    for (std::size_t index = task.from + task.events.size() - page.from; index < page.events.size();
         ++index) {
      const std::size_t bytes = size_of(task.events.emplace_back(std::move(page.events[index])));
      growing.bytes += bytes;
      held_bytes_ += bytes;
    }
    link_.note_seen(task.to, task.from + task.events.size(), page.more);
    if (growing.bytes > 2 * invocation_bytes) {
      crash(task.to, history_too_large());
    } else if (held_bytes_ > all_invocation_bytes && growing.bytes > small_invocation_bytes) {
      crash(task.to, "the node holds too many large histories at once");
    } else if (!page.more) {
      invoke(growing, position);
    }
  }

  static std::string history_too_large() {
    return fmt::format(
        "the run's history is over the {} bytes that an endpoint can be sent: run "
        "this flow in a worker that polls",
        invocation_bytes);
  }

  void invoke(invocation& ready, const ticket& position) {
    const attempt_id attempt = ready.task.to;
    const endpoint callee = ready.task.callee.value_or(endpoint{});
    const auto address = owner_.allowed_.admit(callee.url);
    const std::string body = invocation_json(ready.task, color_, position);
    if (!address || body.size() > invocation_bytes) {
      return crash(attempt, address ? history_too_large() : address.error().message);
    }
    ready.is_called = true;
    ready.task = {};
    ready.call =
        call_function(timer_.get_executor(), *address, callee, body,
                      [this, attempt](const result<std::string>& answer) {
                        answer ? pass_on(attempt, *answer) : crash(attempt, answer.error().message);
                      });
  }

  void pass_on(const attempt_id& attempt, std::string_view body) {
    auto answer = parse_answer(body);
    if (!answer) {
      return crash(attempt, "the endpoint's answer is malformed: " + answer.error().message);
    }
    link_.note_seen(attempt, answer->seen, false);
    for (command& each : answer->commands) {
      link_.queue(attempt, std::move(each));
    }
    crash(attempt, "the endpoint's answer does not end with a command that ends the attempt");
  }

  /// Does nothing more than forget the invocation if the attempt has been ended already.
  void crash(attempt_id attempt, std::string message) {
    link_.queue(attempt, {.type = command_type::crash, .why = {"", std::move(message)}});
    forget(attempt.key);
    work_soon();
  }

  void forget(const std::string& key) {
    if (const auto ended = invocations_.extract(key)) {
      held_bytes_ -= ended.mapped().bytes;
    }
  }

  endpoint_caller& owner_;
  std::string color_;
  boost::asio::steady_timer timer_;
  worker_link link_;
  /// By the run's key.
  std::map<std::string, invocation> invocations_;
  std::size_t held_bytes_ = 0;
  bool work_posted_ = false;
};

endpoint_caller::endpoint_caller(const boost::asio::any_io_executor& executor,
                                 color_sessions& sessions, const std::vector<std::string>& patterns)
    : sessions_{sessions} {
  caller_of_thread = this;
  for (const std::string& each : patterns) {
    if (const auto added = allowed_.add(each); !added) {
      spdlog::error("[functions] allow: {}", added.error().message);
    }
  }
  if (!allowed_.empty()) {
    serve(executor, std::string{main_color});
  }
}

endpoint_caller::~endpoint_caller() {
  caller_of_thread = nullptr;
}

const allow_list& endpoint_caller::allowed() {
  ensure(caller_of_thread != nullptr, "clients are served on their front's thread");
  return caller_of_thread->allowed_;
}

void endpoint_caller::serve(const boost::asio::any_io_executor& executor,
                            const std::string& color) {
  if (auto& worker = workers_[color]; !worker) {
    worker = std::make_shared<color_worker>(*this, executor, color);
    worker->work_soon();
  }
}

}  // namespace quipu::flow
