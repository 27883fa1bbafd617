#include "clients/cli/cluster_file.hpp"

#include <cstdio>

#include <fmt/format.h>
#define TOML_HEADER_ONLY 0
#include <toml++/toml.h>

#include "clients/cli/requests.hpp"

namespace quipu {
namespace {

std::string cluster_text(const local_shape& shape) {
  std::string text = fmt::format("version = 1\nname = \"{}\"\n", unique_name("quipu"));
  if (shape.calls_loopback) {
    text +=
        "\n[functions]\nallow = [\"http://127.0.0.1:*\", \"http://localhost:*\", "
        "\"http://[::1]:*\"]\n";
  }
  for (std::uint64_t index = 0; index < shape.nodes; ++index) {
    text += fmt::format(
        "\n[[node]]\nname = \"n{}\"\nhttp = \"127.0.0.1:{}\"\npeer = \"127.0.0.1:{}\"\n", index + 1,
        shape.port + index, shape.port + local_shape::most_nodes + index);
  }
  return text;
}

auto cannot_write(const std::filesystem::path& path, std::error_code why) {
  if (why == std::errc::file_exists) {
    return fail(error_code::refused,
                path.string() + " already exists: use it as it is, or choose another --dir");
  }
  return fail(error_code::io_failed, "cannot write " + path.string() + ": " + why.message());
}

}  // namespace

result<> write_cluster_file(const local_shape& shape) {
  const auto path = shape.config_path();
  std::error_code failure;
  if (std::filesystem::create_directories(path.parent_path(), failure); failure) {
    return cannot_write(path.parent_path(), failure);
  }
  std::FILE* file = std::fopen(path.c_str(), "wx");
  if (file == nullptr) {
    return cannot_write(path, {errno, std::generic_category()});
  }
  const bool written = std::fputs(cluster_text(shape).c_str(), file) >= 0;
  if (std::fclose(file) != 0 || !written) {
    const std::error_code why{errno, std::generic_category()};
    std::filesystem::remove(path, failure);
    return cannot_write(path, why);
  }
  return {};
}

result<std::vector<listed_node>> read_listed_nodes(const std::filesystem::path& config_path) try {
  const toml::table config = toml::parse_file(config_path.string());
  std::vector<listed_node> nodes;
  for (std::size_t index = 0; config["node"][index]; ++index) {
    const auto name = config["node"][index]["name"].value<std::string>();
    const auto http = config["node"][index]["http"].value<std::string>();
    if (!name || !http) {
      return fail(error_code::invalid,
                  fmt::format("{}:{}: a node needs `name` and `http`", config_path.string(),
                              config["node"][index].node()->source().begin.line));
    }
    nodes.push_back({*name, "http://" + *http});
  }
  if (nodes.empty()) {
    return fail(error_code::invalid, config_path.string() + " has no [[node]] table: add one");
  }
  return nodes;
} catch (const toml::parse_error& malformed) {
  return fail(error_code::invalid,
              fmt::format("{}:{}: {}", config_path.string(), malformed.source().begin.line,
                          malformed.description()));
}

}  // namespace quipu
