#pragma once

namespace quipu {

/// Sets up signals and descriptors for a node. Call it before starting any thread.
void prepare_process();

}  // namespace quipu
