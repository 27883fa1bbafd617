#pragma once

#include "actors/index/index_work.hpp"
#include "messages/repair.capnp.h"

// The answers that an index's table gives. Each counts only if the work then finishes without
// error.

namespace quipu {

message answer(index_work& work, wire::Load::Reader load, const mark& saved);
message answer(index_work& work, wire::Sift::Reader request, const mark& saved);
message answer(index_work& work, wire::ListManifest::Reader request, const mark& saved);

/// The parts of a saved run that are still in the manifest, in order.
std::vector<run> live_parts(index_work& work, const run& named);

}  // namespace quipu
