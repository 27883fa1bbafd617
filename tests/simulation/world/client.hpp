#pragma once

#include "messages/session.hpp"
#include "tests/simulation/world/world.hpp"

namespace quipu::simulation {

/// Carries a session to a node's gateway, and to another node's if that one fails or falls silent.
class client {
public:
  struct habits {
    std::string color = "main";
    duration timeout = 10s;
    /// How long it bears silence before it connects again.
    duration patience = 1s;
    /// Otherwise it keeps to its first node.
    bool roams = false;
  };

  client(world& around, node& first, habits usual, std::size_t serial);

  /// What is asked of the session before the next event is sent together.
  session& ask();
  /// As if the connection broke.
  void drop_connection(const std::string& why);
  /// While it does not read, what arrives is held back.
  void set_reading(bool reading);

  bool busy() const { return session_.busy(); }
  /// The bound that a Ticket of this session has for its color.
  seqnum position_in(const ticket& given) const;
  std::size_t unread_bytes() const;

  const std::string name;
  const std::string color;

private:
  void flush_in(duration delay);
  void flush();
  void connect();
  void receive(const message& reply);
  void tick();
  /// Runs `action` after the wire's delay, and after all that went the same way before.
  void travel(instant& last_arrival, std::function<void()> action);

  world& world_;
  habits habits_;
  session session_;
  node* node_;
  /// 0 if there is none.
  std::uint32_t connection_ = 0;
  /// Rises with each connection, so that what an old one still carries is ignored.
  std::uint64_t attempt_ = 0;
  instant last_sent_;
  instant last_received_;
  instant heard_;
  bool flushing_ = false;
  bool ticking_ = false;
  std::optional<std::vector<message>> unread_;
  cluster_id cluster_{};
  color_id color_id_{};
};

}  // namespace quipu::simulation
