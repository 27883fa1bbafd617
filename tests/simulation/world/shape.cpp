#include "tests/simulation/world/shape.hpp"

#include <cstdlib>

#include <fmt/format.h>

namespace quipu::simulation {
namespace {

std::string setting(std::string_view key, std::uint32_t value) {
  return value == 0 ? "" : fmt::format("{} = {}\n", key, value);
}

std::string role_list(const node_roles& roles) {
  return fmt::format("{}{}{}", roles.sequencer ? R"("sequencer",)" : "",
                     roles.storage ? R"("storage",)" : "", roles.engine ? R"("engine",)" : "");
}

}  // namespace

color_order order_under_test() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
  const char* named = std::getenv("QUIPU_ORDER");
  if (named == nullptr) {
    return default_order;
  }
  return named == name_of(color_order::TREE) ? color_order::TREE : color_order::METALOG;
}

std::string node_name(std::size_t index) {
  return fmt::format("n{}", index + 1);
}

std::uint32_t shape::count(bool node_roles::*role) const {
  return std::ranges::count(nodes, true, role);
}

std::string shape::toml() const {
  std::string text = "version = 1\n";
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    text += fmt::format(
        "[[node]]\nname = '{}'\nhttp = '127.0.0.1:{}'\npeer = '127.0.0.1:{}'\nroles = [{}]\n",
        node_name(index), 7400 + index, 7500 + index, role_list(nodes[index]));
    if (deep_tree) {
      text += fmt::format("[tree.leaf-{0}]\nparent = '{1}'\nnodes = ['{0}']\n", node_name(index),
                          index % 2 == 0 ? "odd" : "even");
    }
  }
  text += deep_tree ? "[tree.odd]\n[tree.even]\n" : "";
  for (const std::string& color : colors) {
    text += fmt::format("[color.{}]\n", color) + setting("copies", copies) +
            setting("min_copies", min_copies) + setting("sequencers", sequencers) +
            setting("engines", engines) + setting("shards", shards) +
            fmt::format("order = '{}'\nowner = '{}'\n", name_of(order),
                        owners.contains(color) ? owners.at(color) : "root");
  }
  return text;
}

cluster_config shape::parsed() const {
  const auto file = parse_config(toml(), "cluster.toml");
  if (!file) {
    throw std::invalid_argument{summary() + ": " + file.error().message};
  }
  return file->cluster;
}

std::string shape::summary() const {
  std::string roles;
  for (const node_roles& each : nodes) {
    roles += fmt::format(" {}{}{}", each.sequencer ? 'q' : '-', each.storage ? 's' : '-',
                         each.engine ? 'e' : '-');
  }
  return fmt::format(
      "nodes{}, copies {}, min_copies {}, sequencers {}, engines {}, shards {}, colors {}, {}{}",
      roles, copies, min_copies, sequencers, engines, shards, colors.size(), name_of(order),
      deep_tree ? " three deep" : "");
}

}  // namespace quipu::simulation
