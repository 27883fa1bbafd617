#pragma once

#include <array>
#include <deque>

#include "tests/simulation/world/node.hpp"
#include "tests/simulation/world/shape.hpp"

namespace quipu::simulation {

/// The links between nodes. Each behaves like a TCP connection: it delays but keeps order, and each
/// side learns on its own, or never, that it has ended.
class network {
public:
  network(world& around, std::size_t machines)
      : world_{around}, ways_(machines, std::vector<direction>(machines)) {}

  void dial(node& from, const std::vector<effect::peer>& peers);
  void send(node& from, envelope mail);
  void hang_up(node& from, node& to);
  /// The node's process has gone.
  void drop(node& gone, ending how);

  /// Silently holds back all that travels this way. No link is made while either way is blocked.
  void block(node& from, node& to, bool blocked);
  /// Both sides are told at once, and what was under way is lost.
  void sever(node& one, node& other);
  void set_lag(node& from, node& to, duration lag) { way(from, to).lag = lag; }
  /// Delivers what need no longer be held back.
  void nudge();

private:
  struct packet {
    enum class kind : std::uint8_t { greeting, mail, farewell };
    kind is = kind::mail;
    /// The link that it belongs to.
    std::uint64_t link = 0;
    instant due;
    envelope mail;
  };

  /// One node's dealings with one peer, and the packets on their way there.
  struct direction {
    bool dials = false;
    bool calling = false;
    /// 0 if there is none. The side that was called has it before it is `up`.
    std::uint64_t link = 0;
    bool up = false;
    instant next_heard;

    std::deque<packet> packets;
    bool has_turn = false;
    bool blocked = false;
    duration lag{};
  };

  direction& way(const node& from, const node& to) { return ways_[from.index][to.index]; }
  void call_in(duration delay, node& from, node& to);
  void call(node& from, node& to);
  void come_up(node& at, node& peer);
  void close(node& at, node& peer);
  void transmit(node& from, node& to, packet sent);
  void carry(node& from, node& to);
  void receive(node& from, node& at, packet arrived);

  world& world_;
  std::vector<std::vector<direction>> ways_;
  std::uint64_t last_link_ = 0;
};

}  // namespace quipu::simulation
