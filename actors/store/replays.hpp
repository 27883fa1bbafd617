#pragma once

#include <deque>

#include "actors/store/scribe.hpp"

namespace quipu::stores {

/// Works out the states of objects. An object has one replay at a time, which answers all who wait
/// for it in one pass, so each of a hot object's results costs one more record.
class replays {
public:
  explicit replays(grounds& shared) : scribe_{shared} {}

  /// The store must have been refreshed at a position no lower than `at`, for both.
  void state_at(const shared_store& store, std::string_view key, seqnum at, callback<view> done);
  /// The state that the record at `seq` left, or the error that it failed with.
  void effect_of(const shared_store& store, std::string_view key, seqnum seq, callback<view> done);

  /// Takes up what has been asked since the last call, so that one step's requests share a pass.
  void start_passes();
  std::size_t open() const { return objects_.size(); }

  struct waiter {
    seqnum target{};
    bool wants_effect = false;
    callback<view> done;

    /// The replay has to start from a state no later than this.
    seqnum floor() const { return wants_effect ? before(target) : target; }
  };

private:
  struct wanted {
    shared_store store;
    std::string key;
    /// For the next pass.
    std::vector<waiter> waiters;
  };

  void wait(const shared_store& store, std::string_view key, std::string name, waiter asked);
  void end_pass(const std::string& name, std::vector<waiter> unanswered);

  scribe scribe_;
  absl::flat_hash_map<std::string, wanted> objects_;
  /// Those of the objects that have no pass under way.
  std::deque<std::string> unstarted_;
};

}  // namespace quipu::stores
