#pragma once

#include <functional>
#include <memory>
#include <span>

#include <boost/asio/io_context.hpp>

#include "clients/cpp/call.hpp"
#include "clients/cpp/endpoint.hpp"
#include "clients/cpp/silence_watch.hpp"
#include "messages/frame_socket.hpp"
#include "messages/session.hpp"

namespace quipu {

/// Carries one color's session to one node at a time, and moves on when that node fails. It dials
/// only while the session has something to ask. It lives on the I/O thread, and as long as that.
class connection {
public:
  /// `on_turn` is called after each turn in which the session's backlog may have shrunk.
  connection(boost::asio::io_context& loop, std::span<const endpoint> nodes, std::string color,
             duration timeout, std::function<void()> on_turn);

  void submit(client_call&& asked);
  /// Fails all that is open. Nothing may be submitted afterwards.
  void stop(const std::string& why);

  const quipu::session& session() const { return session_; }
  /// Why no node has accepted a connection so far, or nothing if one has.
  std::optional<std::string> unreachable() const;

private:
  enum class phase : std::uint8_t { idle, dialing, connected, pausing, stopped };

  void schedule_flush();
  void flush();
  void dial();
  void greet();
  void receive(const message& reply);
  void leave(const std::string& why);
  void hang_up(const std::string& why);
  void schedule_tick();
  void watch_silence();
  void probe();
  /// Makes a handler that does nothing if the connection that it belongs to has ended.
  template <class Handler>
  auto while_current(Handler handler);

  boost::asio::io_context& loop_;
  std::span<const endpoint> nodes_;
  std::function<void()> on_turn_;
  quipu::session session_;

  phase phase_ = phase::idle;
  std::size_t node_ = 0;
  std::uint64_t attempt_ = 0;
  boost::asio::ip::tcp::resolver resolver_;
  boost::asio::ip::tcp::socket dialed_;
  std::shared_ptr<frame_socket> socket_;
  boost::asio::steady_timer pause_;
  bool flush_scheduled_ = false;
  bool ever_answered_ = false;
  std::string last_failure_ = "no node has accepted the connection";

  boost::asio::steady_timer ticker_;
  bool ticking_ = false;
  silence_watch silence_;
  std::chrono::steady_clock::time_point last_heard_;
  // What has been asked since the session was last idle, or the node last proved ready.
  bool asked_urgently_ = false;
  bool asked_of_log_ = false;
  /// Probes in a row that the node has answered with "not ready".
  unsigned refusals_ = 0;
};

}  // namespace quipu
