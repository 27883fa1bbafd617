#pragma once

#include "actors/flow/locks.hpp"

namespace quipu::flow {

/// What an operation of a transaction fails with once that has been rolled back.
fault conflict();

/// The transactions that are under way, each named by the key of its `begin`. Their writes stay in
/// cells of the table until they commit.
class transactions {
public:
  transactions(tenure& term, table& rows, locks& held)
      : tenure_{term}, table_{rows}, locks_{held} {}

  void begin(const std::string& name, std::string age);
  /// Null once it has committed or been rolled back.
  const transaction_row* find(const std::string& name) const;
  /// It can only abort from now on.
  void doom(const std::string& name);
  /// Forgets it and its writes, and releases its locks.
  void end(const std::string& name);
  /// The same for all that the run with this key began.
  void end_run(const std::string& run_key);

  /// What the transaction knows of the object that the operation is on, or null.
  const cell_row* cell_for(const events::opened& effect) const;
  /// Fails if the transaction would be too large.
  result<> keep(cell_row cell);
  /// Objects first, and then queue operations in the order made.
  std::vector<cell_row> cells(const std::string& name) const;

private:
  tenure& tenure_;
  table& table_;
  locks& locks_;
};

}  // namespace quipu::flow
