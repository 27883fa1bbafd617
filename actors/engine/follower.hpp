#pragma once

#include <map>

#include "actors/engine/fetcher.hpp"
#include "actors/index/judge.hpp"

namespace quipu {

/// Applies a color's committed cuts in order, term after term, fetching the frames that it lacks.
class follower {
public:
  enum class event : std::uint8_t { waiting, batch_applied, cut_applied, term_ended };

  follower(color_id color, mark at, const color_view& view, judge& judging, fetcher& fetching);

  /// How readily a frame is dropped when many are waiting.
  enum class origin : std::uint8_t { unasked, fetched, own };

  /// A Batch or a Cut, committed or not.
  void offer(const message& frame, origin from);
  void commit(term_id term, std::uint32_t cut);
  /// In tree order, a cut is committed once its batch is durable and all earlier cuts are
  /// committed.
  void note_durable(term_id term, shard_id shard, std::uint32_t batch);
  /// The owner has issued this cut.
  void expect(term_id term, std::uint32_t cut) {
    issued_ = std::max(issued_, std::pair{term, cut});
  }
  /// There is a cut after those that it knows to be committed.
  bool awaits_commit() const;
  event step(outbox& out);

  /// No node could supply the frame: stop asking for it until `retry`.
  void give_up(const frame_key& frame);
  void retry() { paused_ = false; }

  /// In the middle of a cut, its position has moved on but its cut has not.
  const mark& at() const { return at_; }
  bool between_cuts() const { return !within_cut_; }
  /// After `batch_applied`.
  const hearing& last_heard() const { return *hearing_; }
  /// How many cuts are known to be committed and are not applied.
  std::uint64_t lag() const;
  /// It has applied cuts beyond the end of their term, which were lost with too many disks.
  bool has_diverged() const { return at_.cut > view_.end_of(at_.term).value_or(at_.cut); }
  /// The frame that it needs next, if no node could supply it.
  const std::optional<frame_key>& missing() const { return missing_; }

private:
  std::uint32_t last_committed() const;
  bool is_next_committed();
  event step_through(wire::Cut::Reader cut, outbox& out);
  void note_proven(wire::Batch::Reader batch);
  event finish_term();
  const message* frame(const frame_key& key, std::uint32_t through, outbox& out);
  std::uint32_t furthest_ordered(shard_id shard) const;
  void forget(const frame_key& key);

  color_id color_;
  const color_view& view_;
  judge& judge_;
  fetcher& fetcher_;

  mark at_;
  bool within_cut_ = false;
  std::optional<hearing> hearing_;
  bool heard_ = false;
  std::pair<term_id, std::uint32_t> committed_{};
  std::pair<term_id, std::uint32_t> issued_{};
  /// The last durable batch of each shard, in the latest term that has been heard of.
  term_id durable_term_{};
  std::map<shard_id, std::uint32_t> durable_;

  std::map<frame_key, message> frames_;
  std::size_t frame_bytes_ = 0;
  std::optional<frame_key> missing_;
  bool paused_ = false;
};

}  // namespace quipu
