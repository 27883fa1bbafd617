#pragma once

#include <deque>
#include <random>

#include "actors/gateway/gateway.hpp"
#include "cluster/boot.hpp"
#include "cluster/situation.hpp"

namespace quipu {

class journal;

/// The actors of a node that outlast terms: one of each singular role, and an engine for each
/// color. One that crashes is replaced, but not without limit.
class standing_roles {
public:
  standing_roles(const machine& on, std::shared_ptr<journal> frames, const tuning& tuned,
                 roster& nodes)
      : machine_{on}, journal_{std::move(frames)}, tuned_{tuned}, nodes_{nodes}, random_{on.seed} {}

  void start(role_kind singular, outbox& out);
  /// Starts and stops engines as the layout says, and returns those that it started.
  std::vector<address> follow(const layout& agreed, outbox& out);
  /// The color's next engine starts at once, or after a pause if the disk is at fault.
  void retire_engine(color_id color, bool copy_index, bool after_failure, outbox& out);
  /// The host has already stopped it.
  void on_engine_crashed(color_id color, outbox& out);
  /// False if actors are crashing so often that the node should exit.
  bool count_crash(instant now);

  std::vector<color_id> engines() const;

private:
  struct engine_slot {
    bool running = false;
    bool copy_index = false;
    instant start_at;
    duration pause{};
  };

  std::unique_ptr<role> make(role_kind singular);

  machine machine_;
  std::shared_ptr<journal> journal_;
  const tuning& tuned_;
  roster& nodes_;
  std::mt19937_64 random_;
  gateway::connections connections_;
  std::map<color_id, engine_slot> engines_;
  std::deque<instant> crashes_;
};

}  // namespace quipu
