#include "cluster/config.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <toml++/toml.h>
#include <xxhash.h>

#include "actors/host/loopback.hpp"
#include "cluster/config_section.hpp"
#include "cluster/tree_config.hpp"
#include "messages/flow/allow_list.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

using namespace config_reading;

constexpr std::int64_t format_version = 1;
constexpr std::size_t max_file_bytes = 256_KiB;
/// The parser recurses once for each part of a dotted key.
constexpr std::ptrdiff_t max_dots = 4096;

void check_version(const section& top) {
  const toml::node* found = top.find("version");
  const auto version = found == nullptr ? 0 : found->value_exact<std::int64_t>().value_or(0);
  top.require(version <= format_version, "version",
              "{} is newer than the version {} that this quipu reads; upgrade quipu", version,
              format_version);
  top.require(version == format_version, "version", "the file must start with version = {}",
              format_version);
}

node_roles read_roles(const section& node) {
  if (node.find("roles") == nullptr) {
    return {};
  }
  const toml::array* listed = node.find("roles")->as_array();
  const auto has = [&](std::string_view role) {
    return listed != nullptr && std::any_of(listed->begin(), listed->end(), [&](const auto& item) {
             return item.template value_exact<std::string_view>() == role;
           });
  };
  const node_roles roles{has("sequencer"), has("storage"), has("engine")};
  const int known = int{roles.sequencer} + int{roles.storage} + int{roles.engine};
  node.require(
      listed != nullptr && std::ssize(*listed) == known, "roles",
      R"(must be a list of any of "sequencer", "storage" and "engine", each at most once)");
  return roles;
}

/// A name is also an id, and a folder beside the file on a file system that may ignore case.
void check_node_name(const section& node, const std::string& name,
                     const std::vector<node_config>& earlier) {
  node.require(check_name("node", name), "name");
  node.require(name != "." && name != ".." && !absl::EndsWithIgnoreCase(name, ".toml"), "name",
               "{} cannot name a data folder beside this file; choose another", in_quotes(name));
  for (const node_config& other : earlier) {
    node.require(!absl::EqualsIgnoreCase(other.name, name), "name",
                 "there is already a node {}; give each its own name, differing in more than case",
                 in_quotes(other.name));
    node.require(other.id() != id_of_node(name), "name", "{} hashes to the id of {}; rename it",
                 in_quotes(name), in_quotes(other.name));
  }
}

using address_owners = std::map<loopback_address, std::string>;

std::string read_address(const section& node, std::string_view key, const std::string& name,
                         address_owners& owners) {
  std::string text = node.required_text(key, key == "http" ? "127.0.0.1:7400" : "127.0.0.1:7450");
  const auto address = parse_loopback(text);
  node.require(address, key);
  if (address) {
    const auto [owner, fresh] = owners.emplace(*address, fmt::format("{} of {}", key, name));
    node.require(fresh, key, "{} is already the {}; choose another port", text, owner->second);
  }
  return text;
}

node_config read_node(const section& node, const std::vector<node_config>& earlier,
                      address_owners& owners) {
  node.allow({"name", "http", "peer", "zone", "roles", "archive_dir"});
  node_config read{.name = node.required_text("name", "n1")};
  check_node_name(node, read.name, earlier);
  read.http = read_address(node, "http", read.name, owners);
  read.peer = read_address(node, "peer", read.name, owners);
  read.zone = node.text("zone", "a").value_or(read.name);
  node.require(check_name("zone", read.zone), "zone");
  read.roles = read_roles(node);
  return read;
}

std::vector<node_config> read_nodes(const section& top, verdict& outcome) {
  const toml::node* listed = top.find("node");
  top.require(listed != nullptr && listed->is_array_of_tables(), "node",
              "a cluster needs one or more [[node]] tables, each with a name, http and peer");
  if (outcome.fault) {
    return {};
  }
  std::vector<node_config> nodes;
  address_owners owners;
  for (const toml::node& table : *listed->as_array()) {
    if (nodes.size() == max_count) {
      outcome.refuse(table.source().begin.line,
                     fmt::format("node: a cluster has at most {} nodes; remove some", max_count));
      break;
    }
    nodes.push_back(read_node({table.as_table(), "node.", outcome}, nodes, owners));
  }
  return nodes;
}

/// How many nodes have each role.
struct census {
  std::uint32_t sequencer = 0;
  std::uint32_t storage = 0;
  std::uint32_t engine = 0;
};

census count_roles(const section& top, const std::vector<node_config>& nodes) {
  const auto count = [&](bool node_roles::*role, std::string_view name) -> std::uint32_t {
    const auto found = std::ranges::count_if(nodes, [&](auto& node) { return node.roles.*role; });
    top.require(found > 0, "node", "no node has \"{}\" in its roles; add it to one", name);
    return found;
  };
  return {count(&node_roles::sequencer, "sequencer"), count(&node_roles::storage, "storage"),
          count(&node_roles::engine, "engine")};
}

void check_shape(const section& table, const color_config& color, const census& nodes) {
  const auto fits = [&](std::string_view key, std::uint32_t wanted, std::string_view role,
                        std::uint32_t present) {
    table.require(wanted <= present, key,
                  "{} needs as many nodes with the \"{}\" role, not {}; lower it, or add some",
                  wanted, role, present);
  };
  fits("copies", color.copies, "storage", nodes.storage);
  table.require(color.min_copies <= color.copies, "min_copies",
                "{} is more than copies = {}; lower it, or raise copies", color.min_copies,
                color.copies);
  table.require(color.min_copies > 1 || color.copies == 1, "min_copies",
                "with 1, losing one disk could lose acknowledged writes; use 2 or more");
  fits("sequencers", color.sequencers, "sequencer", nodes.sequencer);
  table.require(color.sequencers >= color.min_copies, "sequencers",
                "{} cannot keep min_copies = {} of the order; raise it, adding nodes with the "
                "\"sequencer\" role if need be",
                color.sequencers, color.min_copies);
  fits("engines", color.engines, "engine", nodes.engine);
  fits("min_copies", color.min_copies, "engine", nodes.engine);
}

void read_order(const section& table, const cluster_config& cluster, color_config& color) {
  const std::string order =
      table.text("order", "tree").value_or(std::string{name_of(default_order)});
  table.require(order == "tree" || order == "metalog", "order", R"(must be "tree" or "metalog")");
  color.order = order == "tree" ? color_order::TREE : color_order::METALOG;
  color.owner = table.text("owner", tree_root).value_or(color.owner);
  table.require(find_tree_node(cluster.tree, color.owner) != nullptr, "owner",
                "there is no tree node {}; use one of {}", in_quotes(color.owner),
                fmt::join(cluster.tree | std::views::transform(&tree_node_config::name), ", "));
  table.require(color.name != main_color || color.owner == tree_root, "owner",
                "main is above all other colors, so the root owns it");
}

color_config read_color(const section& table, const std::string& name,
                        const cluster_config& cluster, const census& nodes) {
  table.allow({"copies", "min_copies", "sequencers", "engines", "shards", "order", "owner"});
  color_config color{.name = name};
  read_order(table, cluster, color);
  color.copies = table.count("copies", std::min(3U, nodes.storage));
  color.min_copies = table.count("min_copies", color.copies / 2 + 1);
  color.sequencers =
      table.count("sequencers", std::min(nodes.sequencer, std::max(3U, color.copies)));
  color.engines = table.count("engines", std::min(nodes.engine, 8U));
  color.shards = table.count("shards", color.engines);
  check_shape(table, color, nodes);
  return color;
}

std::vector<color_config> read_colors(const section& tables, const cluster_config& cluster,
                                      const census& nodes) {
  std::vector<color_config> colors{
      read_color(tables.table(main_color), std::string{main_color}, cluster, nodes)};
  for (const std::string& name : tables.keys()) {
    tables.require(check_name("color", name), name);
    if (name != main_color) {
      tables.require(colors.size() < most_colors, name, "a cluster has at most {} colors",
                     most_colors);
      colors.push_back(read_color(tables.table(name), name, cluster, nodes));
    }
  }
  return colors;
}

tuning read_limits(const section& table) {
  const auto read = [&](std::string_view key, std::size_t& bytes, std::size_t most_mib) {
    if (const auto text = table.text(key, "128MiB")) {
      const auto parsed = parse_bytes(*text);
      table.require(parsed, key);
      bytes = parsed.value_or(0);
      table.require(bytes >= 1_MiB && bytes <= most_mib * 1_MiB, key, "must be from 1MiB to {}GiB",
                    most_mib / 1024);
    }
  };
  table.allow({"record_cache", "index_cache", "aux_cache", "view_cache", "segment", "disk_reserve",
               "archive_after"});
  tuning limits;
  read("record_cache", limits.record_cache_bytes, 1024 * 1024);
  read("index_cache", limits.index_cache_bytes, 1024 * 1024);
  read("aux_cache", limits.aux_cache_bytes, 1024 * 1024);
  read("view_cache", limits.view_cache_bytes, 1024 * 1024);
  read("archive_after", limits.archive_after_bytes, 1024 * 1024 * 1024);
  read("segment", limits.segment_bytes, 1024);
  read("disk_reserve", limits.reserve_bytes, 1024 * 1024 * 1024);
  return limits;
}

std::map<std::string, std::string> read_archives(const section& top,
                                                 const std::vector<node_config>& nodes,
                                                 verdict& outcome) {
  std::map<std::string, std::string> folders;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const section node{top.find("node")->as_array()->at(index).as_table(), "node.", outcome};
    if (const auto folder = node.text("archive_dir", "/mnt/slow/n1")) {
      node.require(!folder->empty() && folder->find('\0') == std::string::npos, "archive_dir",
                   "must name a folder");
      folders.emplace(nodes[index].name, *folder);
    }
  }
  return folders;
}

std::vector<std::string> read_functions(const section& table) {
  table.allow({"allow"});
  auto patterns = table.texts("allow", "https://functions.example.com");
  for (const std::string& each : patterns) {
    table.require(flow::allow_list{}.add(each), "allow");
  }
  return patterns;
}

config_file read_file(const toml::table& root, verdict& outcome) {
  const section top{&root, "", outcome};
  check_version(top);
  top.allow({"version", "name", "node", "tree", "color", "limits", "functions"});
  cluster_config cluster{.name = top.text("name", "quipu").value_or("quipu")};
  top.require(check_name("cluster", cluster.name), "name");
  cluster.nodes = read_nodes(top, outcome);
  cluster.tree = read_tree(top.table("tree"), cluster.nodes);
  cluster.colors = read_colors(top.table("color"), cluster, count_roles(top, cluster.nodes));
  auto archives = read_archives(top, cluster.nodes, outcome);
  return {std::move(cluster), read_limits(top.table("limits")), std::move(archives),
          read_functions(top.table("functions"))};
}

}  // namespace

std::string_view name_of(color_order order) {
  return order == color_order::TREE ? "tree" : "metalog";
}

boost::json::object settings_of(const color_config& color) {
  const auto count = [](std::uint32_t value) { return std::int64_t{value}; };
  return {{"copies", count(color.copies)},
          {"min_copies", count(color.min_copies)},
          {"shards", count(color.shards)},
          {"sequencers", count(color.sequencers)},
          {"engines", count(color.engines)},
          {"order", name_of(color.order)},
          {"owner", color.owner}};
}

result<color_config> parse_color(const std::string& name, const boost::json::object& settings,
                                 const cluster_config& cluster) {
  toml::table given;
  for (const auto& [key, value] : settings) {
    if (value.is_string()) {
      given.insert(std::string{key}, std::string{value.get_string()});
    } else if (!value.is_null()) {
      given.insert(std::string{key}, value.is_int64() ? value.get_int64() : 0);
    }
  }
  verdict outcome;
  const section table{&given, "", outcome};
  table.require(check_name("color", name), "name");
  const color_config color = read_color(table, name, cluster, count_roles(table, cluster.nodes));
  return outcome.fault ? result<color_config>{fail(*outcome.fault)} : color;
}

node_id id_of_node(std::string_view name) {
  return node_id{static_cast<std::uint32_t>(XXH3_64bits(name.data(), name.size()))};
}

result<config_file> parse_config(std::string_view text, const std::string& file_name) {
  verdict outcome{file_name};
  config_file config;
  if (text.size() > max_file_bytes || std::ranges::count(text, '.') > max_dots) {
    outcome.refuse(1, fmt::format("a cluster's file has at most {} bytes and {} dots; shorten it",
                                  max_file_bytes, max_dots));
    return fail(*outcome.fault);
  }
  try {
    config = read_file(toml::parse(text), outcome);
  } catch (const toml::parse_error& malformed) {
    outcome.refuse(malformed.source().begin.line,
                   fmt::format("mend the TOML at column {}: {}", malformed.source().begin.column,
                               malformed.description()));
  }
  return outcome.fault ? result<config_file>{fail(*outcome.fault)} : config;
}

}  // namespace quipu
