#pragma once

#include <functional>
#include <vector>

#include <boost/asio/ip/tcp.hpp>
#include <caf/io/scribe.hpp>

#include "actors/host/event_loop.hpp"
#include "messages/limits.hpp"

namespace quipu::hosting {

/// No message between nodes is longer. A peer that announces one is cut off.
inline constexpr std::size_t max_transfer_bytes = 64_MiB;

/// Carries one BASP connection over an Asio socket, with one read for many small messages and one
/// write for each round. BASP asks for an exact count of bytes each time: a header, or a payload.
class socket_scribe final : public caf::io::scribe {
public:
  /// `closed` is called once, after everything that was read has been passed on.
  socket_scribe(event_loop& loop, boost::asio::ip::tcp::socket socket,
                std::function<void()> closed);

  /// Safe at any time, because the broker learns of it later, from the read that it fails.
  void close();

  void configure_read(caf::io::receive_policy::config policy) override;
  std::vector<char>& rd_buf() override;
  std::vector<char>& wr_buf() override { return unsent_; }
  void flush() override;
  void graceful_shutdown() override;
  void remove_from_loop() override { close(); }
  // BASP neither pauses a connection, nor counts its writes, nor needs its address.
  void add_to_loop() override {}
  void ack_writes(bool /*enable*/) override {}
  std::string addr() const override { return {}; }
  std::uint16_t port() const override { return 0; }

private:
  caf::intrusive_ptr<socket_scribe> shared() { return this; }

  void read();
  void take(std::size_t count);
  void write();
  void write_when_ready();

  event_loop& loop_;
  boost::asio::ip::tcp::socket socket_;
  std::function<void()> closed_;

  /// What BASP waits for, and how much of it is in `rd_buf`.
  std::size_t wanted_ = 0;
  std::size_t filled_ = 0;
  /// Growing a vector zeroes it, so large payloads do not share one with the headers between them.
  std::vector<char> small_;
  std::vector<char> large_;
  /// Takes what a read brings beyond the wanted bytes.
  std::vector<char> ahead_;
  bool reading_ = false;

  std::vector<char> unsent_;
  std::vector<char> sending_;
  std::size_t sent_ = 0;
  bool write_due_ = false;
  bool congested_ = false;
};

}  // namespace quipu::hosting
