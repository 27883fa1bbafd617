#pragma once

#include "actors/keeper/lane_repair.hpp"
#include "actors/keeper/walk_schedule.hpp"

namespace quipu {

/// The keeper's work for one color: walking it when there is cause, and repairing its lanes.
class color_keeper {
public:
  color_keeper(journal& frames, request_ids& ids, courier& fetcher, color_duties duties);

  const color_duties& duties() const { return duties_; }
  void set_duties(color_duties duties);
  /// The frames of the term are no longer what the last walk found.
  void recheck(term_id term) { schedule_.request(walk_cause::changed, {term, term}); }
  void recheck_all() { schedule_.request(walk_cause::changed, {}); }
  void set_damaged(std::span<const frame_key> damaged) { holdings_.set_damaged(damaged); }
  void retry_soon() { repair_.retry_soon(); }

  /// Takes a Manifest, which may be meant for another color.
  void receive(const envelope& mail);
  void step(walk_budget& budget, outbox& out);
  boost::json::object inspect() const;

private:
  void begin_walk(walk_budget& budget, outbox& out);
  void continue_walk(walk_budget& budget, outbox& out);
  void finish_walk(outbox& out);

  journal& journal_;
  request_ids& ids_;
  color_duties duties_;
  walk_schedule schedule_;
  holdings holdings_;
  lane_repair repair_;
  std::optional<walk> walk_;
  walk_cause cause_{};
  /// The supervisor's `indexed_term` when the walk began.
  term_id expected_term_{};
  std::uint64_t walks_ = 0;
};

}  // namespace quipu
