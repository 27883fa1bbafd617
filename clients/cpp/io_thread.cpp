#include "clients/cpp/io_thread.hpp"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include "clients/cpp/connection.hpp"
#include "messages/relay/sender.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

namespace asio = boost::asio;

constexpr std::size_t inbox_bytes = 4_MiB;
/// Leaves the rest of a session's backlog to callbacks, which cannot be made to wait.
constexpr std::size_t admitted_bytes = session::backlog_bytes / 4;
constexpr const char* closed_reason = "the client was closed";

std::size_t weight_of(const client_call& asked) {
  std::size_t bytes = sizeof(client_call);
  if (const auto* write = std::get_if<call_of<entry, receipt>>(&asked.body)) {
    if (const auto* records = std::get_if<std::vector<new_record>>(&write->request.action)) {
      for (const new_record& each : *records) {
        bytes += sizeof(new_record) + each.data.size();
      }
    }
  } else if (const auto* aux = std::get_if<call_of<aux_request, aux_value>>(&asked.body)) {
    bytes += aux->request.value ? aux->request.value->size() : 0;
  } else if (const auto* task = std::get_if<session_task>(&asked.body)) {
    bytes += task->bytes;
  }
  return bytes;
}

}  // namespace

class io_thread::loop {
public:
  loop(std::vector<endpoint> nodes, duration timeout)
      : nodes_{std::move(nodes)}, timeout_{timeout} {}

  /// The thread keeps the loop alive, because a callback may destroy its own client.
  void start(std::shared_ptr<loop> self) {
    thread_ = std::thread{[self = std::move(self)] {
      current = self.get();
      self->context_.run();
    }};
  }

  bool is_current() const { return current == this; }

  void dispatch(client_call&& asked) {
    if (stopped_) {
      asked.refuse({error_code::unavailable, closed_reason});
    } else if (asked.color == several_colors) {
      auto& [request, done] = std::get<call_of<entry, receipt>>(asked.body);
      across_colors_.append(std::move(request), std::move(done));
    } else {
      connection_to(asked.color).submit(std::move(asked));
    }
  }

  void hand_over(client_call&& asked) {
    std::unique_lock lock{mutex_};
    has_room_.wait(lock, [&] { return closed_ || inbox_weight_ < inbox_bytes; });
    if (closed_) {
      lock.unlock();
      asked.refuse({error_code::unavailable, closed_reason});
      return;
    }
    inbox_weight_ += weight_of(asked);
    inbox_.push_back(std::move(asked));
    if (inbox_.size() == 1) {
      asio::post(context_, [this] {
        inbox_has_calls_ = true;
        admit();
      });
    }
  }

  void post(std::function<void()> task) {
    std::unique_lock lock{mutex_, std::defer_lock};
    if (!is_current() && (lock.lock(), closed_)) {
      lock.unlock();
      task();
    } else {
      asio::post(context_, std::move(task));
    }
  }

  void stop() {
    if (const std::lock_guard lock{mutex_}; std::exchange(closed_, true)) {
      return;
    }
    has_room_.notify_all();
    asio::post(context_, [this] { shut_down(); });
    is_current() ? thread_.detach() : thread_.join();
  }

  ticket position() const {
    ticket joined;
    for (const auto& [color, each] : connections_) {
      std::ignore = joined.join(each.session().position());
    }
    return joined;
  }

  connection& connection_to(const std::string& color) {
    if (const auto found = connections_.find(color); found != connections_.end()) {
      return found->second;
    }
    return connections_.try_emplace(color, context_, nodes_, color, timeout_, [this] { admit(); })
        .first->second;
  }

private:
  std::size_t backlog_of(const std::string& color) {
    return color == several_colors ? across_colors_.pending_bytes()
                                   : connection_to(color).session().pending_bytes();
  }

  // Passes other threads' calls to their sessions, in order, for as long as those have room.
  void admit() {
    do {
      for (; next_taken_ < taken_.size(); ++next_taken_) {
        client_call& next = taken_[next_taken_];
        if (!stopped_ && backlog_of(next.color) > admitted_bytes) {
          return;
        }
        dispatch(std::move(next));
      }
    } while (take_inbox());
  }

  bool take_inbox() {
    taken_.clear();
    next_taken_ = 0;
    if (!std::exchange(inbox_has_calls_, false)) {
      return false;
    }
    const std::lock_guard lock{mutex_};
    taken_.swap(inbox_);
    inbox_weight_ = 0;
    has_room_.notify_all();
    return true;
  }

  void shut_down() {
    stopped_ = true;
    for (auto& [color, each] : connections_) {
      each.stop(closed_reason);
    }
    inbox_has_calls_ = true;
    admit();
    keep_running_.reset();
  }

  static inline thread_local const loop* current = nullptr;

  std::vector<endpoint> nodes_;
  duration timeout_;
  asio::io_context context_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{context_.get_executor()};
  std::thread thread_;

  // Shared with callers, under the mutex.
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::vector<client_call> inbox_;
  std::size_t inbox_weight_ = 0;
  bool closed_ = false;

  // The I/O thread's own.
  std::map<std::string, connection> connections_;
  relay::sender across_colors_{[this](const std::string& color, relay::sender::session_user use) {
                                 dispatch({color, session_task{std::move(use)}});
                               },
                               timeout_};
  std::vector<client_call> taken_;
  std::size_t next_taken_ = 0;
  bool inbox_has_calls_ = false;
  bool stopped_ = false;
};

io_thread::io_thread(std::vector<endpoint> nodes, duration timeout)
    : loop_{std::make_shared<loop>(std::move(nodes), timeout)} {
  loop_->start(loop_);
}

io_thread::~io_thread() {
  stop();
}

void io_thread::submit(client_call&& asked) {
  is_current() ? loop_->dispatch(std::move(asked)) : loop_->hand_over(std::move(asked));
}

void io_thread::post(std::function<void()> task) {
  loop_->post(std::move(task));
}

void io_thread::stop() {
  loop_->stop();
}

bool io_thread::is_current() const {
  return loop_->is_current();
}

ticket io_thread::position() const {
  return loop_->position();
}

std::optional<std::string> io_thread::unreachable() const {
  return loop_->connection_to(std::string{main_color}).unreachable();
}

}  // namespace quipu
