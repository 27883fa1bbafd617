#pragma once

#include <map>

#include "actors/flow/run.hpp"
#include "actors/flow/table.hpp"
#include "actors/flow/tenure.hpp"

namespace quipu::flow {

/// Writes the steward's decisions. They take effect in memory at once, and all that gather while
/// one entry is on its way share the next, so the log always holds the decisions up to some point.
/// Nobody may hear of one before it is durable.
class journal {
public:
  journal(tenure& term, table& rows) : tenure_{term}, table_{rows} {}

  void add(const run_ptr& target, event happened);
  /// Lists a run that has just finished, for queries and for collection.
  void add_ending(const run& finished);
  /// Runs and the table agree here, so an entry may end. At most 2.5 MiB may be added in between.
  void end_decision();
  /// The present decision should end as soon as it can.
  bool is_full() const;

  /// Once all that has been decided so far is durable.
  void when_durable(std::function<void()> action);
  /// The same, and, unless `level` is stale, once no other steward can have written since.
  void when_confirmed(const consistency& level, callback<void> action);

  /// No entry is on its way.
  bool is_idle() const { return !writing_; }
  /// So much is waiting that new work should wait, or be refused.
  bool is_crowded() const;
  void flush();

  /// Is told of each run that has had events made durable.
  std::function<void(const run_ptr&)> on_saved;

private:
  /// The events that one record holds.
  struct saved_events {
    run_ptr target;
    std::vector<event> events;
  };

  struct batch {
    /// Those of runs come first.
    std::vector<new_record> records;
    std::vector<saved_events> runs;
    std::vector<std::function<void()>> waiting;
    std::optional<seqnum> trim_table;
  };

  bool has_open_work() const { return !touched_.empty() || table_.has_changes(); }
  void seal();
  static void seal_events(const run_ptr& target, batch& sealed);
  void seal_rows(batch& sealed);
  void finish(seqnum first);

  tenure& tenure_;
  table& table_;
  std::vector<run_ptr> touched_;
  std::map<std::string, std::vector<std::string>> endings_;
  std::vector<std::function<void()>> waiting_;
  std::size_t open_bytes_ = 0;
  std::deque<batch> sealed_;
  bool writing_ = false;
};

}  // namespace quipu::flow
