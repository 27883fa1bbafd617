#pragma once

namespace quipu {

/// Sets up signals, descriptors and `malloc` for a node. Call it before starting any thread.
void prepare_process();

}  // namespace quipu
