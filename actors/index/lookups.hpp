#pragma once

#include "actors/index/index_work.hpp"
#include "messages/repair.capnp.h"

// The answers that an index's table gives. Each counts only if the work then finishes without
// error.

namespace quipu {

message answer(index_work& work, wire::Load::Reader load, const mark& saved);
message answer(index_work& work, wire::ListBooks::Reader request, const mark& saved);
message answer(index_work& work, wire::ListManifest::Reader request, const mark& saved);

}  // namespace quipu
