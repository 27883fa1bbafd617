#pragma once

#include <string>

#include "messages/disk.capnp.h"
#include "messages/message.hpp"

namespace quipu {

/// A DiskHealth message. `opening` is 0 from an actor that does not use the journal.
message disk_health(wire::Health health, const std::string& why, std::uint32_t opening);

}  // namespace quipu
