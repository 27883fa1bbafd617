#pragma once

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include "messages/framing.hpp"
#include "messages/limits.hpp"

namespace quipu {

/// What a server lets a slow or stuck peer cost it.
struct peer_limits {
  /// Nothing is read while more output than this is unwritten.
  std::size_t pause_bytes = 4_MiB;
  /// More unwritten output than this ends the connection.
  std::size_t output_bytes = 64_MiB;
  /// So does a write, or a half-received frame, that makes no progress for this long.
  duration patience = std::chrono::seconds{30};
};

/// Carries the frames of framing.hpp over a socket whose preface has been sent or read. It is used
/// on the socket's own thread, never calls back from within one of its functions, and keeps itself
/// alive until the connection ends or is closed.
class frame_socket : public std::enable_shared_from_this<frame_socket> {
  struct passkey {};

public:
  /// `on_message` gets only what `message::checked` accepts, and `on_end` is the last callback.
  /// After a bad frame (`invalid`, `too_large`), the owner may `send` a last message and `close`.
  /// A broken connection is `unavailable`.
  static std::shared_ptr<frame_socket> start(boost::asio::ip::tcp::socket socket,
                                             std::function<void(message)> on_message,
                                             std::function<void(error)> on_end,
                                             std::optional<peer_limits> limits = peer_limits{});
  frame_socket(passkey, boost::asio::ip::tcp::socket socket, std::optional<peer_limits> limits);

  /// Does nothing once the connection is closed or broken.
  void send(message body);
  /// Writes what was sent, and then ends the connection. No callback follows.
  void close();
  /// Ends the connection at once. No callback follows.
  void abort();

  /// When bytes last arrived, even a part of a frame.
  std::chrono::steady_clock::time_point last_heard() const { return read_at_; }

private:
  enum class phase : std::uint8_t { open, rejected, closing, closed };

  struct incoming_frame {
    std::uint64_t type = 0;
    buffer body;
    std::size_t filled = 0;
  };

  struct outgoing_frame {
    frame_header header;
    message body;
  };

  void read();
  void on_read(std::size_t size);
  bool take_frame(std::string_view& input);
  void deliver();
  void write();
  void on_written(std::size_t size);
  void finish_output();
  void watch();
  std::optional<std::chrono::steady_clock::time_point> stalled_since() const;
  void reject(error why);
  void break_off(std::string why);
  void release_callbacks();

  boost::asio::ip::tcp::socket socket_;
  boost::asio::steady_timer watchdog_;
  std::optional<peer_limits> limits_;
  std::function<void(message)> on_message_;
  std::function<void(error)> on_end_;
  phase phase_ = phase::open;
  bool muted_ = false;
  bool reading_ = false;
  bool watching_ = false;

  // Headers and small frames arrive here. The rest of a larger frame goes straight to its buffer.
  std::array<char, 16_KiB> staging_;
  std::size_t staged_bytes_ = 0;
  std::optional<incoming_frame> incoming_;
  std::chrono::steady_clock::time_point read_at_;

  // A write is under way whenever there is output.
  std::deque<outgoing_frame> output_;
  std::vector<boost::asio::const_buffer> gathered_;
  std::size_t front_written_bytes_ = 0;
  std::size_t unwritten_bytes_ = 0;
  std::chrono::steady_clock::time_point written_at_;
};

}  // namespace quipu
