#pragma once

#include <set>

#include "cluster/situation.hpp"

namespace quipu {

/// A sequencer's answer to a seal, as far as it bears on whether the answers are enough.
struct seal_answer {
  node_id node{};
  disk_id disk{};
  bool sure = false;
  bool damaged = false;
};

/// Whether answers include every cut of a term that was committed.
enum class end_proof : std::uint8_t {
  none,
  /// There is no other disk to ask: the term had one sequencer, or one has been declared lost.
  best_possible,
  certain,
};

end_proof proof_of_end(const layout& agreed, const placement& placed,
                       const std::vector<seal_answer>& answers);

/// Seals a color's live term, finds its last cut, and sees that cut onto enough disks. Any number
/// of supervisors may do so at once; they may find different ends, and the layout chooses one.
class term_ending {
public:
  term_ending(const color_state& color, std::string cause, instant now)
      : color_{color.id}, term_{color.term}, cause_{std::move(cause)}, started_{now} {}

  /// Sends whatever is still needed, again if it has been a while.
  void advance(const situation& state, outbox& out);
  void on(wire::Sealed::Reader answer, node_id node);
  void on_copied(const frame_key& cut, node_id node);

  bool is_finished() const { return finished_.has_value(); }
  /// Records the end in the color, whose next term is then still to be placed.
  reconfiguration close(const situation& state, color_state& color) const;

  term_id term() const { return term_; }
  instant started() const { return started_; }

private:
  bool has_found_end(const situation& state, const color_state& color) const;
  void send_seals(const placement& placed, outbox& out) const;
  void send_copies(const situation& state, outbox& out) const;
  std::uint32_t last_number() const { return last_ ? last_->as<wire::Cut>().getNumber() : 0; }

  color_id color_;
  term_id term_;
  std::string cause_;
  instant started_;
  instant resend_at_;
  std::optional<instant> found_;
  std::optional<instant> finished_;

  std::vector<seal_answer> answers_;
  std::optional<message> last_;
  std::set<node_id> holders_;
};

}  // namespace quipu
