#include "tests/simulation/world/client.hpp"

#include "messages/client.capnp.h"

namespace quipu::simulation {

constexpr duration tick_period = 50ms;

client::client(world& around, node& first, habits usual, std::size_t serial)
    : name{fmt::format("c{}", serial)},
      color{usual.color},
      world_{around},
      habits_{std::move(usual)},
      session_{color, habits_.timeout},
      node_{&first} {}

session& client::ask() {
  if (!busy()) {
    heard_ = world_.events.now();
  }
  if (!std::exchange(ticking_, true)) {
    world_.events.in(tick_period, [this] { tick(); });
  }
  flush_in(0us);
  return session_;
}

void client::flush_in(duration delay) {
  if (!std::exchange(flushing_, true)) {
    world_.events.in(delay, [this] { flush(); });
  }
}

void client::flush() {
  flushing_ = false;
  if (connection_ == 0 && busy()) {
    connect();
  }
  for (message& request : session_.take_output()) {
    travel(last_sent_, [to = node_, connection = connection_, request = std::move(request)] {
      to->from_client(connection, request);
    });
  }
}

void client::connect() {
  if (!node_->running()) {
    drop_connection(node_->name + " refuses connections");
    return;
  }
  const auto later = [this, attempt = ++attempt_](std::function<void()> action) {
    travel(last_received_, [this, attempt, action = std::move(action)] {
      if (attempt == attempt_) {
        action();
      }
    });
  };
  connection_ = node_->accept(
      {[this, later](const message& reply) { later([this, reply] { receive(reply); }); },
       [this, later] { later([this] { drop_connection("the connection was reset"); }); }});
  world_.trace("{} connects to {} as {}", name, node_->name, connection_);
  heard_ = world_.events.now();
  session_.connected();
}

void client::receive(const message& reply) {
  if (unread_) {
    unread_->push_back(reply);
    return;
  }
  heard_ = world_.events.now();
  world_.note_delivery({{node_->id, role_kind::gateway},
                        {node_->id, role_kind::connection, {}, {}, connection_},
                        reply});
  if (reply.is<wire::Welcome>() && reply.as<wire::Welcome>().getColor() != 0) {
    cluster_ = cluster_id{reply.as<wire::Welcome>().getCluster()};
    color_id_ = color_id{reply.as<wire::Welcome>().getColor()};
  }
  if (session_.receive(reply)) {
    flush_in(0us);
  } else {
    drop_connection("the gateway ended the connection");
  }
}

void client::drop_connection(const std::string& why) {
  if (connection_ != 0) {
    world_.trace("{} leaves {}: {}", name, node_->name, why);
    travel(last_sent_, [from = node_, connection = connection_] { from->hang_up(connection); });
  }
  connection_ = 0;
  ++attempt_;
  session_.disconnected(why);
  if (habits_.roams) {
    const auto choices = world_.installed();
    node_ = world_.chance.pick(choices);
  }
  flush_in(session_.retry_delay() + world_.link_delay());
}

void client::set_reading(bool reading) {
  const auto held =
      std::exchange(unread_, reading ? std::nullopt : std::optional{std::vector<message>{}});
  for (const message& reply : held.value_or(std::vector<message>{})) {
    receive(reply);
  }
}

void client::tick() {
  session_.expire(world_.events.now());
  if (busy() && connection_ != 0 && !unread_ && world_.events.now() - heard_ > habits_.patience) {
    drop_connection("the node is silent");
  }
  ticking_ = false;
  if (busy()) {
    ask();
  }
}

void client::travel(instant& last_arrival, std::function<void()> action) {
  last_arrival = std::max(last_arrival, world_.events.now() + world_.link_delay());
  world_.events.at(last_arrival, std::move(action));
}

seqnum client::position_in(const ticket& given) const {
  const auto bound = given.bound_for(cluster_, color_id_);
  demand(bound.has_value(), promise::durable, "{} has a Ticket from another cluster", name);
  return *bound;
}

std::size_t client::unread_bytes() const {
  std::size_t bytes = 0;
  for (const message& reply : unread_.value()) {
    bytes += reply.size();
  }
  return bytes;
}

}  // namespace quipu::simulation
