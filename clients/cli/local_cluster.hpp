#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "clients/cli/child_process.hpp"
#include "clients/cli/cluster_file.hpp"

namespace quipu {

/// The nodes of a cluster.toml, as child processes. Destroying it kills them.
class local_cluster {
public:
  struct node {
    std::string name;
    std::string url;
    /// Null until it is started.
    std::unique_ptr<child_process> process;
  };
  using log_sink = std::function<void(const std::string& node, std::string_view line)>;

  /// Starts every node. `program` is the `quipu` binary.
  static result<local_cluster> launch(std::filesystem::path program,
                                      std::filesystem::path config_path, log_sink sink);

  std::vector<node>& nodes() { return nodes_; }
  /// Of all the nodes, with commas between, from the one at `first` on.
  std::string urls(std::size_t first = 0) const;

  result<> start(node& stopped);
  /// Fails with `io_failed` if a node has ended, and with `unavailable` if one is too slow.
  result<> await_ready();
  /// One after another, so that each can hand over to those that are left.
  void stop();

private:
  local_cluster() = default;
  result<> check_running();

  std::filesystem::path program_;
  std::filesystem::path config_path_;
  log_sink sink_;
  std::vector<node> nodes_;
};

/// A cluster.toml on free ports, in a temporary folder that is removed with this object.
class scratch_folder {
public:
  static result<std::unique_ptr<scratch_folder>> create(std::uint64_t nodes);
  explicit scratch_folder(local_shape shape) : shape_{std::move(shape)} {}
  scratch_folder(scratch_folder&&) = delete;
  ~scratch_folder();

  const local_shape& shape() const { return shape_; }

private:
  local_shape shape_;
};

std::filesystem::path this_program();

}  // namespace quipu
