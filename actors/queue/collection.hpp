#pragma once

#include "actors/queue/survey.hpp"

// A collection trims the garbage, writes a snapshot, and then trims the steps before that. Until
// the snapshot is whole, replay finds the same garbage again, so a new steward misses none.

namespace quipu::queues {

/// These drop nothing that the queue needs, as long as no step has followed the state's last.
std::vector<trim> garbage_of(const queue_state& state, const std::string& book, seqnum last_keyed);

/// The steps that restate all of a state. Each still needs its place in the chain.
std::vector<step> snapshot_of(const queue_state& state);

/// Whether a snapshot would save enough to be worth its own size.
bool is_worth_restating(const queue_state& state);

/// Nothing else may change the state until the errands are done.
void collect(errands& io, queue_state& state, seqnum last_keyed, bool restates);

}  // namespace quipu::queues
