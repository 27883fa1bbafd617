#pragma once

#include <map>

#include "actors/flow/journal.hpp"
#include "actors/flow/transactions.hpp"

namespace quipu::stores {
class transaction;
}

namespace quipu::flow {

/// An operation's result, as JSON text.
using outcome = tl::expected<std::string, fault>;

/// Carries out operations on stores and queues. A change shares one entry with an `applied` record
/// on the run's tag, so a later steward sees whether it was made. In a transaction, an operation
/// changes only a cell, and the commit makes all the changes.
class effects {
public:
  effects(tenure& term, journal& decisions, transactions& under_way)
      : tenure_{term}, journal_{decisions}, transactions_{under_way} {}

  /// `done` runs later, and must record the outcome at once.
  void start(const run_ptr& owner, const events::opened& effect, std::function<void(outcome)> done);

private:
  struct job {
    run_ptr owner;
    events::opened effect;
    std::function<void(outcome)> done;
    /// Of the present try.
    std::shared_ptr<stores::transaction> work;
  };
  using job_ptr = std::shared_ptr<job>;

  void attempt(const job_ptr& task);
  void perform(const job_ptr& task, const events::opened& effect,
               std::function<void(std::string document, seqnum version)> then);
  void hold_back(const job_ptr& task);
  void keep(const job_ptr& task, cell_row cell, std::string value);
  void replay_cells(const job_ptr& task, std::vector<cell_row> cells, std::size_t next);
  void commit(const job_ptr& task, std::string value);
  void handle_error(const job_ptr& task, const error& why);
  void finish(const job_ptr& task, outcome ended);

  /// Makes a callback that deals with any error itself.
  template <class T, class Then>
  callback<T> unless_failed(const job_ptr& task, Then then);

  tenure& tenure_;
  journal& journal_;
  transactions& transactions_;
  /// By object. Those that read before they write take turns, rather than spoil each other's
  /// guards.
  std::map<std::string, std::deque<job_ptr>> turns_;
};

}  // namespace quipu::flow
