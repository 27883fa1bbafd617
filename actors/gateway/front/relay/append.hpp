#pragma once

#include "actors/gateway/front/call.hpp"

namespace quipu {

/// Several records at once: as one entry if they share a color, and else through a broker.
void append_entry(call& asked);

}  // namespace quipu
