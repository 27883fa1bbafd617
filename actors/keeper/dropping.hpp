#pragma once

#include "actors/role.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// Drops the frames, and has the node's tables forget the auxiliary data of their records.
result<> drop_with_aux(journal& frames, const std::vector<frame_key>& dead, outbox& out);

}  // namespace quipu
