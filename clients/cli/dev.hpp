#pragma once

#include "clients/cli/cluster_file.hpp"

namespace quipu {

/// Writes cluster.toml, and says how to start the nodes.
result<> run_init(const local_shape& shape);
/// Runs a local cluster until it is interrupted. A cluster.toml that exists wins over `shape`.
result<> run_dev(const local_shape& shape);

}  // namespace quipu
