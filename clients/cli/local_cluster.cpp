#include "clients/cli/local_cluster.hpp"

#include <random>

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/cli/requests.hpp"
#include "clients/cli/waiting.hpp"
#include "clients/cpp/endpoint.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;

bool port_is_taken(const std::string& host, const std::string& port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* address = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &hints, &address) != 0) {
    return false;
  }
  const int probe = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int reuse = 1;
  setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  const bool taken = bind(probe, address->ai_addr, address->ai_addrlen) != 0 && errno == EADDRINUSE;
  close(probe);
  freeaddrinfo(address);
  return taken;
}

// A node would report this itself, but meanwhile whoever has the port might pass for that node.
result<> check_port(const local_cluster::node& node) {
  return parse_endpoints(node.url).and_then([&](const std::vector<endpoint>& parsed) -> result<> {
    if (port_is_taken(parsed.front().host, parsed.front().port)) {
      return fail(error_code::io_failed,
                  node.name + " cannot start: port " + parsed.front().port +
                      " is in use. Stop what is using it, or give a new cluster another --port");
    }
    return {};
  });
}

/// Below the ports that the system gives to outgoing connections.
result<std::uint64_t> find_free_ports() {
  std::random_device random;
  for (int attempt = 0; attempt < 100; ++attempt) {
    const std::uint64_t first =
        local_shape::ports * std::uniform_int_distribution{100, 319}(random);
    std::uint64_t port = first;
    while (port < first + local_shape::ports && !port_is_taken("127.0.0.1", std::to_string(port))) {
      ++port;
    }
    if (port == first + local_shape::ports) {
      return first;
    }
  }
  return fail(error_code::unavailable, "found no run of free ports on loopback");
}

}  // namespace

result<local_cluster> local_cluster::launch(std::filesystem::path program,
                                            std::filesystem::path config_path, log_sink sink) {
  const auto listed = read_listed_nodes(config_path);
  if (!listed) {
    return fail(listed.error());
  }
  local_cluster cluster;
  cluster.program_ = std::move(program);
  cluster.config_path_ = std::move(config_path);
  cluster.sink_ = std::move(sink);
  for (const auto& [name, url] : *listed) {
    if (auto started = cluster.start(cluster.nodes_.emplace_back(name, url)); !started) {
      return fail(std::move(started.error()));
    }
  }
  return cluster;
}

std::string local_cluster::urls(std::size_t first) const {
  std::string urls;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    urls += (index == 0 ? "" : ",") + nodes_[(first + index) % nodes_.size()].url;
  }
  return urls;
}

result<> local_cluster::start(node& stopped) {
  return check_port(stopped)
      .and_then([&] {
        return child_process::start(
            {program_, "node", "--config", config_path_, "--name", stopped.name},
            std::bind_front(sink_, stopped.name));
      })
      .map([&](std::unique_ptr<child_process> started) { stopped.process = std::move(started); });
}

result<> local_cluster::await_ready() {
  for (const node& each : nodes_) {
    auto asker = client::connect(each.url, {.timeout = 500ms, .connect_timeout = 0s});
    std::string obstacle;
    auto ready = wait_until(each.name + " to be ready", 60s, [&] {
      const auto answer = asker.and_then([](client& node) { return node.command("ready"); });
      obstacle = answer ? "" : answer.error().message;
      return check_running().map([&] { return answer.has_value(); });
    });
    if (!ready) {
      ready.error().message += ready.error().code == error_code::unavailable ? ": " + obstacle : "";
      return ready;
    }
  }
  return {};
}

void local_cluster::stop() {
  for (const node& each : nodes_) {
    each.process->stop(15s);
  }
}

result<> local_cluster::check_running() {
  for (const node& each : nodes_) {
    if (const auto& ending = each.process->ending()) {
      return fail(error_code::io_failed, each.name + " could not start: it " + *ending);
    }
  }
  return {};
}

result<std::unique_ptr<scratch_folder>> scratch_folder::create(std::uint64_t nodes) {
  const auto port = find_free_ports();
  if (!port) {
    return fail(port.error());
  }
  std::string dir = std::filesystem::temp_directory_path() / "quipu-XXXXXX";
  if (mkdtemp(dir.data()) == nullptr) {
    return fail(error_code::io_failed, "cannot make " + dir + ": set TMPDIR to a writable folder");
  }
  auto folder = std::make_unique<scratch_folder>(local_shape{dir, nodes, *port});
  return write_cluster_file(folder->shape()).map([&] { return std::move(folder); });
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(shape_.dir, ignored);
}

std::filesystem::path this_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

}  // namespace quipu
