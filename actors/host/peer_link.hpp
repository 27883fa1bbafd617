#pragma once

#include <deque>
#include <functional>
#include <memory>

#include <boost/asio/steady_timer.hpp>
#include <caf/actor.hpp>
#include <caf/io/basp_broker.hpp>

#include "actors/host/greeting.hpp"
#include "actors/host/parcel.hpp"
#include "actors/host/socket_scribe.hpp"

namespace quipu::hosting {

/// The broker that runs CAF's protocol between nodes, on every link.
caf::actor basp_broker_of(caf::actor_system& system);

/// One connection to another node, from BASP's handshake to its end. Each side has a broker for it,
/// so nothing that was sent on an earlier connection can be taken for this one's.
///
/// CAF would buffer without limit for a peer that stops reading. So a link has only so many bytes
/// in flight until the peer returns their credit, and only so many waiting behind them.
class peer_link : public std::enable_shared_from_this<peer_link> {
public:
  /// Gets the peer's mail, and the link's notices to the supervisor.
  using receiver = std::function<void(envelope)>;

  peer_link(event_loop& loop, node_id self, const receiver& deliver, std::function<void()> ended);

  void open(greeted connection);
  /// Dropped unless the link is up.
  void send(const envelope& mail);
  /// Nothing more is delivered. Calls `ended`, the first time.
  void close();

private:
  caf::behavior handlers(caf::io::broker& actor);
  void shake_hands(caf::io::broker& actor, bool dialed);
  bool come_up(const caf::strong_actor_ptr& far_end);
  void receive(parcel mail);
  void send_backlog();
  void transmit(parcel mail);
  void dispatch(const caf::message& content, const caf::actor& sender = {});
  void break_off(std::string_view why);
  template <class Notice>
  void report();

  event_loop& loop_;
  caf::actor basp_;
  node_id self_;
  node_id peer_{};
  std::string peer_name_;
  const receiver& deliver_;
  /// Empty once closed. It may drop the owner's reference; the broker holds another.
  std::function<void()> ended_;

  caf::intrusive_ptr<socket_scribe> scribe_;
  caf::actor near_end_;
  /// Set while the link is up.
  caf::strong_actor_ptr far_end_;
  boost::asio::steady_timer handshake_timer_;
  std::chrono::steady_clock::time_point last_heard_;

  std::deque<parcel> backlog_;
  std::size_t backlog_bytes_ = 0;
  std::size_t in_flight_bytes_ = 0;
  /// Received, and not yet credited to the peer.
  std::uint64_t owed_bytes_ = 0;
};

}  // namespace quipu::hosting
