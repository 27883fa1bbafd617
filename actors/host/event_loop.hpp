#pragma once

#include <array>
#include <deque>
#include <functional>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/io/network/multiplexer.hpp>

namespace quipu::hosting {

/// Sets CAF up to run its brokers on `io`, on the thread that makes the actor system.
struct system_config : caf::actor_system_config {
  explicit system_config(boost::asio::io_context& context);

  boost::asio::io_context& io;
};

/// System calls that wait for the end of a round, so that one serves all that the round produced.
/// They are made in this order, which is that of the longest path ahead of each.
enum class chore : std::uint8_t { write_socket, wake_thread, read_socket };

/// CAF's multiplexer, on the node's io_context. Brokers run in rounds: a round follows each poll of
/// the sockets, and lasts until no broker has mail or its time is up.
class event_loop final : public caf::io::network::multiplexer {
public:
  explicit event_loop(caf::actor_system* system);

  boost::asio::io_context& io() { return io_; }

  /// From any thread. Jobs from one thread run in order.
  void exec_later(caf::resumable* job) override;
  void after_round(chore kind, std::function<void()> work);
  void do_chores(chore kind);

  supervisor_ptr make_supervisor() override { return nullptr; }
  bool try_run_once() override { return io_.poll_one() > 0; }
  void run_once() override { io_.run_one(); }
  void run() override { io_.run(); }

private:
  using socket_number = caf::io::network::native_socket;
  using scribe_ptr = caf::io::scribe_ptr;
  using doorman_ptr = caf::io::doorman_ptr;
  using datagram_ptr = caf::io::datagram_servant_ptr;

  // CAF may open no socket of its own: it gets only those whose peer has said the right hello.
  scribe_ptr new_scribe(socket_number) override;
  caf::expected<scribe_ptr> new_tcp_scribe(const std::string&, std::uint16_t) override;
  doorman_ptr new_doorman(socket_number) override;
  caf::expected<doorman_ptr> new_tcp_doorman(std::uint16_t, const char*, bool) override;
  datagram_ptr new_datagram_servant(socket_number) override;
  datagram_ptr new_datagram_servant_for_endpoint(socket_number,
                                                 const caf::io::network::ip_endpoint&) override;
  caf::expected<datagram_ptr> new_remote_udp_endpoint(const std::string&, std::uint16_t) override;
  caf::expected<datagram_ptr> new_local_udp_endpoint(std::uint16_t, const char*, bool) override;

  void schedule_round();
  void run_round();
  void run_jobs();

  boost::asio::io_context& io_;
  /// Each holds one reference.
  std::deque<caf::resumable*> jobs_;
  std::array<std::vector<std::function<void()>>, 3> chores_;
  /// Whether a round is running, or has been posted.
  bool round_due_ = false;
};

}  // namespace quipu::hosting
