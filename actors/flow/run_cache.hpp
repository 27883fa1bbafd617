#pragma once

#include <list>

#include <absl/container/flat_hash_map.h>

#include "actors/flow/run.hpp"
#include "actors/flow/table.hpp"
#include "actors/flow/tenure.hpp"

namespace quipu::flow {

/// The unfinished runs that were used last. Any other is replayed from its tag when it is needed.
class run_cache {
public:
  run_cache(tenure& term, const table& rows) : tenure_{term}, table_{rows} {}

  /// Gives the run, which may not exist. Those who ask for one run are served in order.
  void with(const std::string& tag, callback<run_ptr> use);
  /// Null unless it is in memory.
  run_ptr find(const std::string& tag);
  /// For a tag that is known to be unused.
  run_ptr create(const std::string& tag);
  /// Gives events from `from` on, as workers get them: at least one if there is any, and no more
  /// once they take `most_bytes`.
  void read_history(const run_ptr& source, std::uint32_t from, std::size_t most_bytes,
                    callback<std::vector<event>> done);

  void note_saved(const run_ptr& saved);
  void shrink();
  /// Work that nobody is waiting for should start no further load.
  bool is_busy() const;
  std::size_t size() const { return entries_.size(); }

private:
  struct cached {
    run_ptr held;
    std::size_t bytes = 0;
  };

  void finish_load(const run_ptr& loaded, const result<>& outcome);
  void hold(const run_ptr& added);
  void touch(std::list<cached>::iterator entry);
  void forget(const run_ptr& dropped);

  tenure& tenure_;
  const table& table_;
  /// The one that was used last comes first.
  std::list<cached> entries_;
  absl::flat_hash_map<std::string_view, std::list<cached>::iterator> by_tag_;
  absl::flat_hash_map<std::string, std::vector<callback<run_ptr>>> loading_;
  std::size_t bytes_ = 0;
};

}  // namespace quipu::flow
