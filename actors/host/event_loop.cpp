#include "actors/host/event_loop.hpp"

#include <boost/asio/post.hpp>
#include <caf/actor_system.hpp>
#include <caf/io/datagram_servant.hpp>
#include <caf/io/doorman.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/scribe.hpp>

#include "messages/ids.hpp"

namespace quipu::hosting {
namespace {

/// Busy actors keep sockets and timers waiting for about this long, at most.
constexpr std::chrono::milliseconds round_time{1};
/// How many messages a broker takes before the next has its turn.
constexpr std::size_t turn_messages = 64;

}  // namespace

system_config::system_config(boost::asio::io_context& context) : io{context} {
  load<caf::io::middleman, event_loop>();
  set("middleman.manual-multiplexing", true);
  set("middleman.attach-utility-actors", true);
  set("middleman.workers", 0);
  // Only CAF's own housekeeping runs on the scheduler, and a sharing one sleeps while idle.
  set("scheduler.policy", caf::atom("sharing"));
  set("scheduler.max-threads", 1);
}

event_loop::event_loop(caf::actor_system* system)
    : multiplexer{system}, io_{static_cast<const system_config&>(system->config()).io} {}

void event_loop::exec_later(caf::resumable* job) {
  if (std::this_thread::get_id() == thread_id()) {
    jobs_.push_back(job);
    schedule_round();
    return;
  }
  boost::asio::post(io_, [this, job] {
    jobs_.push_back(job);
    if (!std::exchange(round_due_, true)) {
      run_round();
    }
  });
}

void event_loop::after_round(chore kind, std::function<void()> work) {
  chores_[raw(kind)].push_back(std::move(work));
  schedule_round();
}

void event_loop::do_chores(chore kind) {
  // No chore asks for another.
  for (const auto& work : chores_[raw(kind)]) {
    work();
  }
  chores_[raw(kind)].clear();
}

void event_loop::schedule_round() {
  if (!std::exchange(round_due_, true)) {
    boost::asio::post(io_, [this] { run_round(); });
  }
}

void event_loop::run_round() {
  run_jobs();
  for (const chore kind : {chore::write_socket, chore::wake_thread, chore::read_socket}) {
    do_chores(kind);
  }
  round_due_ = false;
  if (!jobs_.empty()) {
    schedule_round();
  }
}

void event_loop::run_jobs() {
  const auto deadline = std::chrono::steady_clock::now() + round_time;
  while (!jobs_.empty()) {
    caf::resumable* job = jobs_.front();
    jobs_.pop_front();
    if (job->resume(this, turn_messages) == caf::resumable::resume_later) {
      jobs_.push_back(job);
    } else {
      intrusive_ptr_release(job);
    }
    if (std::chrono::steady_clock::now() > deadline) {
      return;
    }
  }
}

auto event_loop::new_scribe(socket_number) -> scribe_ptr {
  return nullptr;
}

auto event_loop::new_tcp_scribe(const std::string&, std::uint16_t) -> caf::expected<scribe_ptr> {
  return caf::sec::cannot_connect_to_node;
}

auto event_loop::new_doorman(socket_number) -> doorman_ptr {
  return nullptr;
}

auto event_loop::new_tcp_doorman(std::uint16_t, const char*, bool) -> caf::expected<doorman_ptr> {
  return caf::sec::cannot_open_port;
}

auto event_loop::new_datagram_servant(socket_number) -> datagram_ptr {
  return nullptr;
}

auto event_loop::new_datagram_servant_for_endpoint(socket_number,
                                                   const caf::io::network::ip_endpoint&)
    -> datagram_ptr {
  return nullptr;
}

auto event_loop::new_remote_udp_endpoint(const std::string&, std::uint16_t)
    -> caf::expected<datagram_ptr> {
  return caf::sec::cannot_connect_to_node;
}

auto event_loop::new_local_udp_endpoint(std::uint16_t, const char*, bool)
    -> caf::expected<datagram_ptr> {
  return caf::sec::cannot_open_port;
}

}  // namespace quipu::hosting
