#pragma once

#include "cluster/end_proof.hpp"
#include "cluster/situation.hpp"
#include "cluster/term_tail.hpp"

namespace quipu {

/// Seals a color's live term, finds its last cut, and sees all up to it onto enough disks. Any
/// number of supervisors may do so at once; they may find different ends, and the layout chooses
/// one.
class term_ending {
public:
  term_ending(const color_state& color, std::string cause, instant now)
      : color_{color.id}, term_{color.term}, cause_{std::move(cause)}, started_{now} {}

  /// Sends whatever is still needed, again if it has been a while.
  void advance(const situation& state, outbox& out);
  void on(wire::Sealed::Reader answer, node_id node);
  void on_fetched(const message& batch);
  void on_copied(const frame_key& frame, node_id node);

  bool is_finished() const { return finished_.has_value(); }
  /// Records the end in the color, whose next term is then still to be placed.
  reconfiguration close(color_state& color) const;

  term_id term() const { return term_; }
  instant started() const { return started_; }

private:
  struct retry {
    instant due;
    duration pause = std::chrono::milliseconds{250};
  };

  void learn_from_indexes(const situation& state);
  bool has_found_end(const situation& state, const color_state& color) const;
  void send_seals(const placement& placed, outbox& out);
  void copy_tail(const situation& state, const color_state& color, outbox& out);
  /// False if the frame has to be fetched, and no node that has it can be reached.
  bool copy(const term_tail::loose_cut& cut, const situation& state, const color_state& color,
            outbox& out);

  color_id color_;
  term_id term_;
  std::string cause_;
  instant started_;
  instant reseal_at_;
  std::optional<instant> found_;
  std::optional<instant> finished_;

  std::vector<seal_answer> answers_;
  term_tail tail_;
  /// Of each frame that is being fetched or copied. Pauses double, so that slow disks are
  /// outlasted.
  std::map<frame_key, retry> retries_;
  duration fetching_patience_ = std::chrono::seconds{2};
};

}  // namespace quipu
