#pragma once

#include "clients/cli/requests.hpp"

namespace quipu {

struct apply_options {
  std::string file;
  bool dry_run = false;
  duration wait = std::chrono::hours{1};
};

struct drain_options {
  std::string node;
  bool cancel = false;
  duration wait = std::chrono::minutes{10};
};

struct swap_options {
  std::string color = "main";
  std::optional<std::string> to;
  std::optional<std::string> tree_node;

  boost::json::object argument() const;
};

result<> show_status(const invocation& run);
result<> show_actors(const invocation& run, const std::optional<std::string>& path);
result<> apply_file(const invocation& run, const apply_options& options);
result<> drain_node(const invocation& run, const drain_options& options);
result<> swap_sequencer(const invocation& run, const swap_options& options);
result<> declare_disk_lost(const invocation& run, const std::string& node);

}  // namespace quipu
