#include "cluster/boot.hpp"

#include <fmt/format.h>

#include "cluster/supervisor.hpp"
#include "messages/spelling.hpp"
#include "storage/journal.hpp"
#include "storage/twin_file.hpp"

namespace quipu {
namespace {

result<> check_owner(const vault_state& saved, const cluster_config& cluster,
                     const std::string& name) {
  if (saved.cluster_name != cluster.name) {
    return fail(
        error_code::invalid,
        fmt::format(
            "the data folder is from another cluster: it belongs to {}, and cluster.toml names {}",
            saved.cluster_name, cluster.name));
  }
  if (saved.node_name != name) {
    return fail(error_code::invalid,
                fmt::format("the data folder is another node's: it belongs to {}, not {}",
                            saved.node_name, name));
  }
  return {};
}

// A node whose vault is gone has forgotten its votes, so it goes on as a new disk.
result<vault_state> open_vault(const cluster_config& cluster, const std::string& name,
                               const machine& on) {
  twin_file file{on.files, std::string{vault_name}};
  const auto bytes = file.load();
  if (bytes && *bytes) {
    return vault_state::from(**bytes).and_then([&](const vault_state& saved) {
      return check_owner(saved, cluster, name).map([&] { return saved; });
    });
  }
  if (!bytes && (bytes.error().code != error_code::damaged || cluster.nodes.size() == 1)) {
    return fail(bytes.error());
  }
  vault_state fresh{cluster.name, name, disk_id{std::mt19937_64{on.seed + 1}() | 1U}};
  return file.save(fresh.encode().bytes().view()).map([&] { return fresh; });
}

archive_options archive_of(const config_file& config, const std::string& name, const machine& on) {
  const auto folder = config.archive_dirs.find(name);
  return {.files = on.archive,
          .after_bytes = config.tuning.archive_after_bytes,
          .folder = folder == config.archive_dirs.end() ? "" : folder->second,
          .owner = fmt::format("node {} of cluster {}", name, config.cluster.name)};
}

}  // namespace

result<std::unique_ptr<role>> boot_node(const config_file& config, const std::string& name,
                                        const machine& on) {
  const auto self = std::ranges::find(config.cluster.nodes, name, &node_config::name);
  if (self == config.cluster.nodes.end()) {
    return fail(error_code::invalid, "cluster.toml has no node " + in_quotes(name));
  }
  return open_vault(config.cluster, name, on).and_then([&](vault_state saved) {
    const journal_options options{config.tuning.segment_bytes, config.tuning.reserve_bytes, on.seed,
                                  archive_of(config, name, on)};
    return journal::open(on.files, on.tables, options)
        .map([&](auto frames) -> std::unique_ptr<role> {
          return std::make_unique<supervisor>(config, *self, std::move(saved), std::move(frames),
                                              on);
        });
  });
}

}  // namespace quipu
