#pragma once

#include "actors/index/index_work.hpp"

namespace quipu {

/// Adds a checkpoint's changes to the work. What trims have made garbage is left for the sweeper.
void save_checkpoint(index_work& work, wire::Checkpoint::Reader checkpoint, std::size_t chunk_runs);

/// The place that the table reflects, or nothing if it is new or an unfinished copy.
result<std::optional<mark>> saved_mark(table& rows);

}  // namespace quipu
