#pragma once

#include "cluster/situation.hpp"

namespace quipu {

/// The best placement for the color's next term, among nodes that can all reach each other, or
/// nothing if they are too few to keep the promises. `primary` leads it if it can.
std::optional<placement> plan_term(const situation& state, const color_state& color,
                                   node_id primary);

/// Why `plan` is worth ending the live term for, or nothing if it is not.
std::optional<std::string> reason_to_replace(const situation& state, const color_state& color,
                                             const std::optional<placement>& plan);

/// Whether the placement has all that the color's configuration asks for.
bool is_at_full_strength(const placement& placed, const color_config& config);

}  // namespace quipu
