#pragma once

#include "actors/metrics.hpp"
#include "tests/simulation/world/dice.hpp"
#include "tests/simulation/world/network.hpp"
#include "tests/simulation/world/scheduler.hpp"
#include "tests/simulation/world/violation.hpp"

namespace quipu::simulation {

enum class verbosity : std::uint8_t { silent, events, messages };

/// The longest that things take when nothing is wrong.
struct pace {
  duration step = 20us;
  duration link = 200us;
  duration sync = 1ms;
  /// Added to every message between nodes.
  duration distance{};
};

/// The machines, the network and the time that a cluster lives in. All of it follows from the seed.
class world {
public:
  /// No mailbox or link may hold more messages, whatever is paused or stalled.
  static constexpr std::size_t most_queued = 2000;

  world(std::uint64_t seed, const simulation::pace& usual, verbosity level,
        std::size_t machines = most_nodes);

  node* find(node_id id);
  /// The nodes that have ever been given a file.
  std::vector<node*> installed();

  log_time true_time() const { return time_at_zero + events.now().time_since_epoch(); }
  duration step_delay() { return chance.spread(1us, pace.step); }
  duration link_delay() { return chance.spread(20us, pace.link); }

  bool tracing() const { return level_ != verbosity::silent; }
  template <class... Values>
  void trace(const char* format, const Values&... values) {
    if (tracing()) {
      print(fmt::vformat(format, fmt::make_format_args(values...)));
    }
  }
  std::string path_of(const address& actor);
  void note_delivery(const envelope& mail);
  /// Of every message that has been delivered, with its time.
  std::uint64_t digest() const { return digest_; }

  scheduler events;
  dice chance;
  const simulation::pace pace;
  metrics meters;
  log_time time_at_zero{std::chrono::sys_days{std::chrono::year{2030} / 1 / 1}};
  network links;
  std::deque<node> nodes;

  /// Sees all mail as it is sent, and may change it. Mail for which it returns false goes no
  /// further.
  std::function<bool(node& sender, envelope& mail)> intercept;
  std::vector<std::function<void(const envelope&)>> observers;

private:
  void print(const std::string& line) const;

  verbosity level_;
  std::uint64_t digest_ = 0;
};

}  // namespace quipu::simulation
