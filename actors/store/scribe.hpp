#pragma once

#include <deque>

#include "actors/store/known_store.hpp"

namespace quipu::stores {

/// Saves the views of patched objects a little later and at a bounded rate, so that no request
/// waits for it: as a snapshot record if enough patches have gathered, or else as auxiliary data.
/// Losing one costs only a longer replay.
class scribe {
public:
  explicit scribe(grounds& shared) : around_{shared} {}

  void note(const shared_store& store, const std::string& key, const view& state);

private:
  struct unsaved {
    shared_store store;
    std::string key;
    view state;
  };

  void save_soon();
  void save_some();
  void save(const unsaved& noted, const callback<void>& done) const;

  grounds& around_;
  absl::flat_hash_map<std::string, unsaved> unsaved_;
  std::deque<std::string> order_;
  std::size_t unsaved_bytes_ = 0;
  bool saving_ = false;
};

/// The store must have been refreshed since the state was worked out. Compaction's snapshots free
/// space, as the patches behind them are trimmed next.
void write_snapshot(known_store& store, std::string_view key, const view& state, bool frees_space,
                    callback<void> done);

}  // namespace quipu::stores
