#include "clients/cli/dev.hpp"

#include <set>

#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "clients/cli/local_cluster.hpp"
#include "clients/cli/waiting.hpp"

namespace quipu {
namespace {

std::string start_command(const local_shape& shape, std::string_view node) {
  return fmt::format("quipu node --config {} --name {}", shape.config_path().string(), node);
}

result<> prepare(const local_shape& shape) {
  if (std::error_code unknown; !std::filesystem::exists(shape.config_path(), unknown)) {
    return write_cluster_file(shape);
  }
  note("quipu: using the nodes and ports in " + shape.config_path().string());
  return {};
}

void print_welcome(local_cluster& cluster, const local_shape& shape) {
  table_rows rows;
  for (const auto& [name, url, process] : cluster.nodes()) {
    rows.push_back({"  " + name, url, fmt::format("pid {}", process->pid())});
  }
  announce(
      fmt::format("Quipu is ready, with its data in {}. Ctrl-C stops it.\n{}\n"
                  "export QUIPU_URL={}",
                  shape.dir.string(), format_table(rows), cluster.urls()));
}

result<> watch(local_cluster& cluster, const local_shape& shape) {
  std::set<std::string> ended;
  while (!interrupted()) {
    for (const auto& [name, url, process] : cluster.nodes()) {
      if (process->ending() && ended.insert(name).second) {
        note(fmt::format("quipu: {} {}\nquipu: to start it again, run: {}", name,
                         *process->ending(), start_command(shape, name)));
      }
    }
    if (ended.size() == cluster.nodes().size()) {
      return fail(error_code::unavailable, "every node has ended");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
  return {};
}

// A node that waits, perhaps for `quipu apply` to admit it, is no reason to stop the others.
result<> serve(local_cluster& cluster, const local_shape& shape) {
  if (auto ready = cluster.await_ready()) {
    print_welcome(cluster, shape);
  } else if (ready.error().code == error_code::unavailable) {
    note("quipu: " + ready.error().message);
  } else if (!interrupted()) {
    return ready;
  }
  return watch(cluster, shape);
}

}  // namespace

result<> run_init(const local_shape& shape) {
  local_shape guarded = shape;
  guarded.calls_loopback = false;
  return write_cluster_file(guarded).map([&] {
    note("Wrote " + shape.config_path().string() + ". Start each node with:");
    for (std::uint64_t number = 1; number <= shape.nodes; ++number) {
      note("  " + start_command(shape, fmt::format("n{}", number)));
    }
  });
}

result<> run_dev(const local_shape& shape) {
  catch_interruptions();
  const auto relay = [](const std::string& node, std::string_view line) {
    note(fmt::format("{} | {}", node, line));
  };
  return prepare(shape)
      .and_then([&] { return local_cluster::launch(this_program(), shape.config_path(), relay); })
      .and_then([&](local_cluster cluster) {
        auto served = serve(cluster, shape);
        cluster.stop();
        return served;
      });
}

}  // namespace quipu
