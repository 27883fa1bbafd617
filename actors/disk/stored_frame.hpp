#pragma once

#include "messages/message.hpp"
#include "storage/frame.hpp"

namespace quipu {

/// A Batch or a Cut as the journal stores it.
frame stored_frame(const message& batch_or_cut);

}  // namespace quipu
