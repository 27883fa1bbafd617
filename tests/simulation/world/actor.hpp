#pragma once

#include <deque>
#include <optional>

#include "actors/role.hpp"

namespace quipu::simulation {

class node;
class world;

/// Hosts one role, by the contract in actors/role.hpp. A step of a role that blocks changes the
/// disk at once, but its effects wait for the time that the disk takes.
class actor : public std::enable_shared_from_this<actor> {
public:
  actor(world& around, node& host, const address& self, std::unique_ptr<role> behaviour);

  void start() { post(start_up{}); }
  void enqueue(envelope mail) { post(std::move(mail)); }
  void stop();
  /// Takes up work again, if the node no longer holds it back.
  void nudge();

  std::size_t mailbox_depth() const { return mailbox_.size(); }
  boost::json::object inspect() const { return role_->inspect(); }

private:
  struct start_up {};
  struct tick {};
  using item = std::variant<start_up, tick, envelope>;

  enum class wait : std::uint8_t { none, read, write };

  void post(item next);
  void take_turn();
  void take(const item& next);
  template <class Step>
  void take_step(const Step& step, bool told_to_crash = false);
  void apply_effects();
  void set_alarm(instant time);
  bool idle_is_due() const;

  world& world_;
  node& host_;
  std::unique_ptr<role> role_;
  outbox out_;
  std::deque<item> mailbox_;
  std::optional<instant> alarm_;
  std::size_t steps_since_idle_ = 0;
  bool has_turn_ = false;
  wait waits_for_ = wait::none;
};

}  // namespace quipu::simulation
