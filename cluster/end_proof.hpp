#pragma once

#include "cluster/layout.hpp"

namespace quipu {

/// A member's answer to a seal, as far as it bears on whether the answers are enough.
struct seal_answer {
  node_id node{};
  disk_id disk{};
  bool sure = false;
  bool damaged = false;
};

/// Whether answers include every cut of a term that was committed.
enum class end_proof : std::uint8_t {
  none,
  /// There is no other disk to ask: a group had one, or one has been declared lost.
  best_possible,
  certain,
};

end_proof proof_of_end(const layout& agreed, const placement& placed,
                       const std::vector<seal_answer>& answers);

/// The lanes of the node's journal that show how the term ended.
std::vector<shard_id> lanes_to_survey(const placement& placed, node_id node);
/// Whether the node's answer counts for anything.
bool is_witness(const placement& placed, node_id node);

}  // namespace quipu
