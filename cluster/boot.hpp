#pragma once

#include <memory>
#include <string>

#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "cluster/config.hpp"

namespace quipu {

class file_system;
class table_store;

/// Of the twin file that holds a node's disk id, votes and layout.
inline constexpr std::string_view vault_name = "vault";

/// What a node runs on, real or simulated. Each must outlive the node's actors.
struct machine {
  /// Rooted at the node's data folder.
  file_system& files;
  table_store& tables;
  quipu::metrics& metrics;
  /// Different for each start of each node: the source of its boot id and of every random choice.
  std::uint64_t seed;
  /// Rooted at the node's `archive_dir`, if it has one.
  file_system* archive = nullptr;
};

/// Opens the storage of the node called `name`, and returns its supervisor. The caller hosts that
/// at `{id_of_node(name), role_kind::supervisor}`, and it starts all the other actors.
result<std::unique_ptr<role>> boot_node(const config_file& config, const std::string& name,
                                        const machine& on);

}  // namespace quipu
