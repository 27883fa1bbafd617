#pragma once

#include <deque>
#include <set>

#include "actors/flow/records.hpp"

namespace quipu::flow {

struct operation {
  /// Without its value once the operation has ended. A retry moves its `due`.
  events::opened opened;
  /// `waiting`, `running` (a body), `done` or `failed`.
  run_status status = run_status::waiting;
  std::uint32_t tries = 0;
  seqnum seq{};
  fault error;
  /// The result of an effect that has been made, until its `done`.
  std::string applied;
};

/// The durable events that workers are sent: the latest in full, and where to find the rest.
class history {
public:
  struct mark {
    std::uint32_t first = 0;
    seqnum record{};
  };

  void add(event visible, seqnum record);
  std::uint32_t size() const { return first_kept_ + kept_.size(); }
  std::uint32_t first_kept() const { return first_kept_; }
  const event& at(std::uint32_t number) const { return kept_.at(number - first_kept_); }
  /// The record that holds the event.
  mark find(std::uint32_t number) const;
  std::size_t bytes() const { return kept_bytes_ + marks_.size() * sizeof(mark); }

private:
  std::vector<mark> marks_;
  std::deque<event> kept_;
  std::uint32_t first_kept_ = 0;
  std::size_t kept_bytes_ = 0;
};

/// What a run's events add up to. An event that makes no sense where it stands changes nothing.
struct run_state {
  /// Without the input.
  std::optional<events::started> origin;
  run_status status = run_status::pending;
  std::string version;
  log_time updated{};
  fault error;
  std::string result;
  std::string ticket;

  std::vector<operation> operations;
  /// The positions of those that have not ended.
  std::set<std::uint32_t> open;
  std::size_t open_bytes = 0;
  /// Of visible events, durable or not.
  std::uint32_t events = 0;
  /// One past the last event that gives the function something to do.
  std::uint32_t actionable = 0;
  /// How many events there were when it began to wait.
  std::uint32_t waiting_since = 0;

  std::uint32_t attempts = 0;
  /// The first attempt of the present execution.
  std::uint32_t execution = 0;
  /// Since it last made progress.
  std::uint32_t crashes = 0;
  log_time retry_at = never;
  bool cancelled = false;
  /// Its compensations have begun.
  bool unwinding = false;

  std::vector<events::signalled> inbox;
  std::size_t inbox_bytes = 0;
  std::set<std::string> signal_tokens;
  /// About how much memory it takes.
  std::size_t bytes = 1_KiB;

  void apply(const event& happened);
  bool exists() const { return origin.has_value(); }
  const events::started& started() const { return origin.value(); }
  bool has_running(operation_kind kind) const;
};

/// A run in the steward's memory.
struct run : run_state {
  explicit run(std::string own_tag) : tag{std::move(own_tag)} {}

  /// Takes an event that has been applied, once it is durable.
  void place(event durable, seqnum record);

  const std::string tag;
  flow::history history;
  std::vector<event> unsaved;
  /// Its last event is durable.
  bool is_closed = false;

  // The rest is lost with this object, which costs only time.

  /// The worker of the present attempt, or the one that keeps the last one's execution.
  std::string worker;
  bool kept = false;
  /// How many events that worker has applied, and how many it has been or will be sent.
  std::uint32_t seen = 0;
  std::uint32_t told = 0;
  /// The operation whose change to a store or a queue is under way. There is one at a time.
  std::optional<std::uint32_t> effect;
  /// How the run ends, as soon as no effect is under way.
  std::optional<events::moved> ending;
};

/// Holding one keeps the run in memory.
using run_ptr = std::shared_ptr<run>;

}  // namespace quipu::flow
