#pragma once

#include "actors/store/replays.hpp"

namespace quipu::stores {

/// Frees what a store's horizon has made unreadable. The book's own stream is the list of work: it
/// is read in order, and trimmed last, so another steward can go on from any point. Every trim
/// follows from a horizon that is in the log, so two stewards may do it at once.
void sweep(shared_store store, replays& source, callback<void> done);

}  // namespace quipu::stores
