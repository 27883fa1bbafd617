#pragma once

#include "cluster/layout.hpp"
#include "cluster/roster.hpp"

namespace quipu {

/// All that a supervisor's decisions and reports are drawn from.
struct situation {
  const layout& agreed;
  const roster& nodes;
  const tuning& tuned;
  instant now;
  /// How many roles each node has, once the planner has counted them.
  mutable std::optional<std::map<node_id, std::ptrdiff_t>> load;

  /// Null unless the node is up and has an engine for the color whose index is open.
  const engine_status* engine_on(node_id node, color_id color) const {
    const report* said = nodes.up(node);
    return said != nullptr && said->of(color).engine ? &*said->of(color).engine : nullptr;
  }

  bool can_vote(const voter& seat) const { return nodes.can_vote(seat, agreed); }

  /// It is on its way out, so its roles and its data should go elsewhere.
  bool is_departing(const member& node) const {
    const report& said = nodes.of(node.id).report;
    return node.leaving || said.stopping ||
           (node.draining != boot_id{} && node.draining == said.boot);
  }

  /// What a member that has sealed the color's live term said of it, if one is known to have.
  const color_report* seal_of(const color_state& color) const {
    for (const auto& each : color.live->members) {
      if (const report* said = nodes.up(each.node);
          said != nullptr && said->of(color.id).sealed == color.term) {
        return &said->of(color.id);
      }
    }
    return nullptr;
  }

  /// As far as can be seen from here, the color is taking writes.
  bool is_running(const color_state& color) const {
    const auto is_up = [&](const placement::member& each) {
      return nodes.up(each.node) != nullptr;
    };
    return color.live && seal_of(color) == nullptr &&
           std::ranges::any_of(color.live->members, is_up);
  }
};

}  // namespace quipu
