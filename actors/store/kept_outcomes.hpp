#pragma once

#include "actors/store/replays.hpp"

// The steward's part in what messages/store/outcomes.hpp describes. Two stewards may do it at once.

namespace quipu::stores {

/// Writes down the effects of a store's keyed patches and deletions through a seqnum. The horizon
/// must not pass that before, since they cannot be replayed afterwards.
void keep_effects(const shared_store& store, replays& source, seqnum through, callback<void> done);

/// False if the call is not for a kept outcome.
bool answer_recall(const grounds& around, const incoming_call& call);

/// Frees the outcomes whose keys have expired, and gives the time of the next, if any is left.
void forget_outcomes(grounds& around, callback<std::optional<log_time>> done);

}  // namespace quipu::stores
