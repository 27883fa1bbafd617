#include "cluster/config.hpp"

#include <algorithm>
#include <map>

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <toml++/toml.h>
#include <xxhash.h>

#include "actors/host/loopback.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

constexpr std::int64_t format_version = 1;
/// Of nodes, and of anything in a color.
constexpr std::uint32_t max_count = 64;
constexpr std::size_t max_file_bytes = 256_KiB;
/// The parser recurses once for each part of a dotted key.
constexpr std::ptrdiff_t max_dots = 4096;

/// The first thing found wrong. Reading goes on with defaults, so no step checks the one before.
struct verdict {
  std::string file_name;
  std::optional<error> fault;

  void refuse(toml::source_index line, std::string_view why) {
    if (!fault) {
      fault = error{error_code::invalid, fmt::format("{}:{}: {}", file_name, line, why)};
    }
  }
};

/// One table of the file, which may be absent. `path` is its key and a dot, as in `color.main.`.
class section {
public:
  section(const toml::table* table, std::string path, verdict& outcome)
      : table_{table}, path_{std::move(path)}, outcome_{outcome} {}

  const toml::node* find(std::string_view key) const {
    return table_ == nullptr ? nullptr : table_->get(key);
  }

  template <class... Arguments>
  void require(bool holds, std::string_view key, fmt::format_string<Arguments...> why,
               Arguments&&... arguments) const {
    if (!holds) {
      const toml::node* place = find(key) == nullptr ? table_ : find(key);
      outcome_.refuse(place == nullptr ? 1 : std::max(place->source().begin.line, 1U),
                      fmt::format("{}{}: {}", path_, spelt(key),
                                  fmt::format(why, std::forward<Arguments>(arguments)...)));
    }
  }

  template <class T>
  void require(const result<T>& checked, std::string_view key) const {
    require(checked.has_value(), key, "{}", checked ? "" : checked.error().message);
  }

  /// In the file's order.
  std::vector<std::string> keys() const {
    std::multimap<toml::source_position, std::string> placed;
    if (table_ != nullptr) {
      for (const auto& [key, value] : *table_) {
        placed.emplace(key.source().begin, key.str());
      }
    }
    std::vector<std::string> keys;
    for (auto& [position, key] : placed) {
      keys.push_back(std::move(key));
    }
    return keys;
  }

  void allow(std::initializer_list<std::string_view> known) const {
    for (const std::string& key : keys()) {
      require(std::ranges::count(known, key) > 0, key, "unknown key; remove it, or use one of {}",
              fmt::join(known, ", "));
    }
  }

  section table(std::string_view key) const {
    const toml::node* found = find(key);
    require(found == nullptr || found->is_table(), key, "must be a table; write [{}{}]", path_,
            spelt(key));
    return {found == nullptr ? nullptr : found->as_table(), path_ + spelt(key) + ".", outcome_};
  }

  std::optional<std::string> text(std::string_view key, std::string_view example) const {
    const toml::node* found = find(key);
    require(found == nullptr || found->is_string(), key, "must be a string, such as \"{}\"",
            example);
    return found == nullptr ? std::nullopt : found->value_exact<std::string>();
  }

  std::string required_text(std::string_view key, std::string_view example) const {
    require(find(key) != nullptr, key, "is missing; add a line such as {} = \"{}\"", key, example);
    return text(key, example).value_or("");
  }

  std::vector<std::string> texts(std::string_view key, std::string_view example) const {
    std::vector<std::string> listed;
    const toml::array* found = find(key) == nullptr ? nullptr : find(key)->as_array();
    const bool is_sound =
        find(key) == nullptr ||
        (found != nullptr && (found->empty() || found->is_homogeneous<std::string>()));
    require(is_sound, key, "must be a list of strings, such as [\"{}\"]", example);
    for (std::size_t index = 0; is_sound && found != nullptr && index < found->size(); ++index) {
      listed.push_back(found->at(index).as_string()->get());
    }
    return listed;
  }

  std::uint32_t count(std::string_view key, std::uint32_t otherwise) const {
    if (find(key) == nullptr) {
      return otherwise;
    }
    const std::int64_t count = find(key)->value_exact<std::int64_t>().value_or(0);
    require(count >= 1 && count <= max_count, key, "must be a whole number from 1 to {}",
            max_count);
    return count;
  }

private:
  static std::string spelt(std::string_view key) {
    return check_name("key", key) ? std::string{key} : in_quotes(key);
  }

  const toml::table* table_;
  std::string path_;
  verdict& outcome_;
};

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

color_config read_color(const section& colors, const std::string& name, const census& nodes) {
  colors.require(check_name("color", name), name);
  const section table = colors.table(name);
  table.allow({"copies", "min_copies", "sequencers", "engines", "shards", "order"});
  table.require(table.text("order", "metalog").value_or("metalog") == "metalog", "order",
                "the only order is \"metalog\"; use that, or remove the line");
  color_config color{.name = name};
  color.copies = table.count("copies", std::min(3U, nodes.storage));
  color.min_copies = table.count("min_copies", color.copies / 2 + 1);
  color.sequencers =
      table.count("sequencers", std::min(nodes.sequencer, std::max(3U, color.copies)));
  color.engines = table.count("engines", std::min(nodes.engine, 8U));
  color.shards = table.count("shards", color.engines);
  check_shape(table, color, nodes);
  return color;
}

std::vector<color_config> read_colors(const section& tables, const census& nodes) {
  std::vector<color_config> colors{read_color(tables, std::string{main_color}, nodes)};
  for (const std::string& name : tables.keys()) {
    if (name != main_color) {
      colors.push_back(read_color(tables, name, nodes));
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
  return table.texts("allow", "https://functions.example.com");
}

config_file read_file(const toml::table& root, verdict& outcome) {
  const section top{&root, "", outcome};
  check_version(top);
  top.allow({"version", "name", "node", "color", "limits", "functions"});
  cluster_config cluster{.name = top.text("name", "quipu").value_or("quipu")};
  top.require(check_name("cluster", cluster.name), "name");
  cluster.nodes = read_nodes(top, outcome);
  cluster.colors = read_colors(top.table("color"), count_roles(top, cluster.nodes));
  auto archives = read_archives(top, cluster.nodes, outcome);
  return {std::move(cluster), read_limits(top.table("limits")), std::move(archives),
          read_functions(top.table("functions"))};
}

}  // namespace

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
