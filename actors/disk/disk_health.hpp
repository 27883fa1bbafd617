#pragma once

#include <string>

#include "actors/metrics.hpp"
#include "messages/disk.capnp.h"
#include "messages/message.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// A DiskHealth message. `opening` is 0 from an actor that does not use the journal.
message disk_health(wire::Health health, const std::string& why, std::uint32_t opening);

/// Adds to the metrics the damaged frames that no actor has counted yet.
void count_new_damage(journal& frames, metrics& counters);

}  // namespace quipu
