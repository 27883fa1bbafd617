#include "cluster/config.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "cluster/tree_config.hpp"

namespace quipu {
namespace {

/// Four lines.
std::string node_table(const std::string& name, int number) {
  return fmt::format("[[node]]\nname = \"{}\"\nhttp = \"127.0.0.1:{}\"\npeer = \"127.0.0.1:{}\"\n",
                     name, 7400 + number, 7600 + number);
}

/// With three nodes, whatever is appended starts on line 14.
std::string file_of(int nodes) {
  std::string text = "version = 1\n";
  for (int number = 1; number <= nodes; ++number) {
    text += node_table(fmt::format("n{}", number), number);
  }
  return text;
}

std::string changed(std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(file_of(3), {{std::string{from}, std::string{to}}});
}

config_file loaded(const std::string& text) {
  const auto config = parse_config(text, "c.toml");
  REQUIRE_MESSAGE(config.has_value(), config.error().message);
  return *config;
}

void check_refused(const std::string& text, const std::string& start, const std::string& detail) {
  const auto config = parse_config(text, "c.toml");
  REQUIRE_MESSAGE(!config.has_value(), start);
  const std::string& message = config.error().message;
  CHECK_MESSAGE(message.starts_with("c.toml:" + start), message);
  CHECK_MESSAGE(message.find(detail) != std::string::npos, message);
}

TEST_CASE("a color's defaults follow the number of nodes") {
  CHECK(loaded(file_of(1)).cluster.colors.at(0) == color_config{"main", 1, 1, 1, 1, 1});
  CHECK(loaded(file_of(2)).cluster.colors.at(0) == color_config{"main", 2, 2, 2, 2, 2});
  CHECK(loaded(file_of(64)).cluster.colors.at(0) == color_config{"main", 3, 2, 8, 3, 8});
  CHECK(loaded(file_of(5) + "[color.main]\ncopies = 5").cluster.colors.at(0) ==
        color_config{"main", 5, 3, 5, 5, 5});
}

TEST_CASE("settings are read, and colors keep the file's order after main") {
  const config_file config = loaded(file_of(4) + "zone = \"a\"\nroles = []\n" +
                                    "[color.z]\nshards = 9\n[color.main]\n[color.a]\n" +
                                    "[limits]\nsegment = \"64MiB\"\n");
  const auto& [name, nodes, colors, tree] = config.cluster;
  CHECK(name == "quipu");
  CHECK(nodes.at(0) == node_config{"n1", "127.0.0.1:7401", "127.0.0.1:7601", "n1", {}});
  CHECK(nodes.at(3).zone == "a");
  CHECK(nodes.at(3).roles == node_roles{false, false, false});
  CHECK(colors == std::vector<color_config>{{"main"}, {.name = "z", .shards = 9}, {"a"}});
  CHECK(config.tuning.segment_bytes == 64_MiB);
}

TEST_CASE("the default tree has a leaf for each zone, and branches past eight leaves") {
  using names = std::vector<std::string>;
  const auto small = loaded(file_of(3) + "zone = \"n1\"").cluster.tree;
  CHECK(small.size() == 3);
  CHECK(region_of(small, "leaf-n1") == std::vector{id_of_node("n1"), id_of_node("n3")});
  CHECK(lineage_of(small, "leaf-n2") == names{"root", "leaf-n2"});
  const auto large = loaded(file_of(64)).cluster.tree;
  CHECK(std::ranges::count(large, "root", &tree_node_config::parent) == 8);
  CHECK(lineage_of(large, "leaf-n9") == names{"root", "branch-2", "leaf-n9"});
}

TEST_CASE("a declared tree may list children first, and must hang together") {
  const std::string tree =
      "[tree.paris]\nparent = 'eu'\nnodes = ['n1']\n[tree.eu]\nnodes = ['n2']\n";
  const cluster_config config = loaded(file_of(3) + tree + "[color.a]\nowner = 'eu'").cluster;
  CHECK(lineage_of(config.tree, "paris") == std::vector<std::string>{"root", "eu", "paris"});
  CHECK(region_of(config.tree, "eu") == std::vector{id_of_node("n2"), id_of_node("n1")});
  check_refused(file_of(3) + "[tree.a]\nparent = 'b'\n[tree.b]\nparent = 'a'",
                "15: tree.a.parent:", "loop");
  check_refused(file_of(3) + "[tree.a]\nparent = 'nowhere'", "15: tree.a.parent:", "root");
  check_refused(file_of(3) + "[tree.root]\nparent = 'root'", "15: tree.root.parent:", "remove");
  check_refused(file_of(3) + "[tree.a]\nnodes = ['n9']", "15: tree.a.nodes:", "n9");
  check_refused(file_of(3) + "[tree.a]\nnodes = ['n1', 'n1']", "15: tree.a.nodes:", "twice");
  check_refused(file_of(3) + "[color.a]\nowner = 'eu'", "15: color.a.owner:", "leaf-n1");
  check_refused(file_of(3) + "[color.main]\nowner = 'leaf-n1'", "15: color.main.owner:", "root");
}

TEST_CASE("CRLF and a byte order mark change nothing") {
  CHECK(loaded("\xef\xbb\xbf" + changed("\n", "\r\n")).cluster == loaded(file_of(3)).cluster);
}

TEST_CASE("a mistake in form is named by line and key") {
  check_refused("", "1: version:", "version = 1");
  check_refused("version = 2\nnovelty = 1", "1: version:", "upgrade");
  check_refused("version = 1", "1: node:", "[[node]]");
  check_refused(file_of(3) + "zone = ", "14:", "TOML");
  check_refused(file_of(3) + "[=]", "14:", "TOML");
  check_refused(file_of(3) + "zoen = \"a\"", "14: node.zoen:", "zone");
  check_refused(file_of(3) + "zone = 1", "14: node.zone:", "string");
  check_refused(file_of(3) + "roles = [\"store\"]", "14: node.roles:", "storage");
  check_refused(file_of(3) + "[colour.main]", "14: colour:", "color");
  check_refused(file_of(3) + "[color.\"a b\"]", "14: color.'a b':", "A-Z");
  check_refused(file_of(3) + "[color]\ncopies = 3", "15: color.copies:", "table");
  check_refused(file_of(3) + "[color.main]\ncopies = \"3\"", "15: color.main.copies:", "number");
  check_refused(file_of(3) + "[color.main]\norder = \"ring\"", "15: color.main.order:", "metalog");
  check_refused(file_of(3) + "[limits]\nsegment = \"big\"", "15: limits.segment:", "MiB");
  check_refused(file_of(3) + "[limits]\nsegment = \"0\"", "15: limits.segment:", "1MiB");
  check_refused(changed("peer = \"127.0.0.1:7602\"", ""), "6: node.peer:", "missing");
  check_refused(std::string(5000, '.'), "1:", "shorten");
}

TEST_CASE("a node's name must be its own, as a name, as a folder and as an id") {
  for (const char* name : {"", "a/b", ".", "..", "cluster.toml", "n1", "N1"}) {
    check_refused(changed("n2", name), "7: node.name:", "");
  }
  absl::flat_hash_map<node_id, std::string> names;
  std::string name = "a";
  while (names.emplace(id_of_node(name), name).second) {
    name = std::to_string(names.size());
  }
  check_refused("version = 1\n" + node_table(names[id_of_node(name)], 1) + node_table(name, 2),
                "7: node.name:", "hashes");
}

TEST_CASE("an address must be on loopback, and used once") {
  for (const char* good : {"localhost:1", "[::1]:65535", "127.9.9.9:7401"}) {
    CHECK(loaded(changed("127.0.0.1:7402", good)).cluster.nodes.at(1).http == good);
  }
  for (const char* open : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "example.com:1", ":1"}) {
    check_refused(changed("127.0.0.1:7402", open), "8: node.http:", "loopback");
  }
  for (const char* bad :
       {"", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:65537", "u@127.0.0.1:1", "http://127.0.0.1:1"}) {
    check_refused(changed("127.0.0.1:7402", bad), "8: node.http:", "not an address");
  }
  check_refused(changed("127.0.0.1:7402", "127.0.0.1.example:1"), "8: node.http:", "127.0.0.1");
  check_refused(changed("127.0.0.1:7402", "localhost:7601"), "8: node.http:", "peer of n1");
}

TEST_CASE("an unsafe shape is refused") {
  for (const std::string line :
       {"copies = 4", "copies = 0", "min_copies = 4", "min_copies = 1", "min_copies = -1",
        "sequencers = 1", "sequencers = 4", "engines = 4", "shards = 0", "shards = 65"}) {
    check_refused(file_of(3) + "[color.main]\n" + line,
                  "15: color.main." + line.substr(0, line.find(' ')) + ":", "");
  }
  check_refused(file_of(2) + R"(roles = ["storage", "sequencer"])",
                "1: color.main.min_copies:", "engine");
  check_refused(file_of(1) + R"(roles = ["engine", "sequencer"])", "2: node:", "storage");
  check_refused(file_of(65), "258: node:", "at most 64");
}

}  // namespace
}  // namespace quipu
