#include "cluster/node/node.hpp"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>

#include <absl/strings/str_join.h>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>

#include "actors/gateway/front/server.hpp"
#include "actors/host/endpoint.hpp"
#include "actors/host/failure.hpp"
#include "actors/host/host.hpp"
#include "cluster/boot.hpp"
#include "cluster/node/process.hpp"
#include "messages/spelling.hpp"
#include "storage/impatient_file_system.hpp"
#include "storage/leveldb_tables.hpp"
#include "storage/posix_file_system.hpp"

namespace quipu {
namespace {

using boost::asio::ip::tcp;

constexpr std::chrono::seconds handover_limit{10};
/// Well under the time after which a silent keeper or reader counts as a stalled disk.
constexpr std::chrono::seconds archive_patience{3};

/// Turns SIGTERM or SIGINT into a handover, and ends the process if that takes too long.
class stop_signals {
public:
  explicit stop_signals(boost::asio::io_context& io) : signals_{io, SIGTERM, SIGINT}, timer_{io} {}

  void forward_to(std::function<void()> shut_down) {
    signals_.async_wait([this, shut_down = std::move(shut_down)](auto /*failure*/, int /*signal*/) {
      shut_down();
      signals_.async_wait([](auto /*failure*/, int /*signal*/) {
        hosting::give_up("a second signal cut the handover short");
      });
      timer_.expires_after(handover_limit);
      timer_.async_wait([](auto /*failure*/) { hosting::give_up("the handover took too long"); });
    });
  }

private:
  boost::asio::signal_set signals_;
  boost::asio::steady_timer timer_;
};

result<config_file> read_config(const std::string& path) {
  // More than `parse_config` accepts, so that it refuses a file that this cuts short.
  std::string text(1_MiB, '\0');
  std::ifstream file{path, std::ios::binary};
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    return fail(error_code::invalid,
                fmt::format("cannot read {}: {}; `quipu init` writes a cluster.toml", path,
                            std::generic_category().message(errno)));
  }
  text.resize(file.gcount());
  return parse_config(text, path);
}

result<node_config> find_node(const cluster_config& cluster, const std::string& name,
                              const std::string& path) {
  if (const auto found = std::ranges::find(cluster.nodes, name, &node_config::name);
      found != cluster.nodes.end()) {
    return *found;
  }
  const auto add_name = [](std::string* list, const node_config& node) { *list += node.name; };
  return fail(error_code::invalid,
              fmt::format("{} has no node {}; add it there, or use one of {}", path,
                          in_quotes(name), absl::StrJoin(cluster.nodes, ", ", add_name)));
}

std::uint64_t random_seed() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>{}(source);
}

struct ports {
  tcp::acceptor clients;
  tcp::acceptor peers;
};

result<ports> bind_ports(boost::asio::io_context& io, const node_config& node) {
  return listen_on(io, node.http).and_then([&](tcp::acceptor clients) {
    return listen_on(io, node.peer).map([&](tcp::acceptor peers) {
      return ports{std::move(clients), std::move(peers)};
    });
  });
}

std::unique_ptr<file_system> archive_of(const config_file& config, const std::string& name,
                                        const std::filesystem::path& home) {
  const auto folder = config.archive_dirs.find(name);
  return folder == config.archive_dirs.end()
             ? nullptr
             : impatient(folder_at(home / folder->second), archive_patience);
}

result<int> serve(boost::asio::io_context& io, ports bound, const config_file& config,
                  const node_config& node, const std::filesystem::path& folder) {
  const auto files = open_data_folder(folder);
  if (!files) {
    return fail(files.error());
  }
  const auto tables = leveldb_tables(folder / "tables");
  const auto archive = archive_of(config, node.name, folder.parent_path());
  metrics counts;
  auto supervisor =
      boot_node(config, node.name, {**files, *tables, counts, random_seed(), archive.get()});
  if (!supervisor) {
    return fail(supervisor.error());
  }
  stop_signals signals{io};
  std::shared_ptr<void> front_ends;
  run_host(io, {config.cluster.name, node.name, node.id()}, std::move(bound.peers),
           std::move(*supervisor), [&](const running_host& host) {
             signals.forward_to(host.shut_down);
             front_ends = serve_clients(std::move(bound.clients), host.door, counts,
                                        config.allowed_functions);
           });
}

}  // namespace

result<int> run_node(const std::string& config_path, const std::string& name) {
  prepare_process();
  const auto config = read_config(config_path);
  if (!config) {
    return fail(config.error());
  }
  const auto node = find_node(config->cluster, name, config_path);
  if (!node) {
    return fail(node.error());
  }
  boost::asio::io_context io{/*concurrency_hint=*/1};
  const auto folder = std::filesystem::path{config_path}.parent_path() / name;
  // The ports come first, so that a node that cannot serve leaves the data as it found it.
  return bind_ports(io, *node).and_then(
      [&](ports bound) { return serve(io, std::move(bound), *config, *node, folder); });
}

}  // namespace quipu
