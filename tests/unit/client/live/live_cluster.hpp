#pragma once

#include <cstdlib>

#include <doctest/doctest.h>

#include "clients/cli/local_cluster.hpp"
#include "clients/cli/requests.hpp"

namespace quipu {

template <class T>
T must(result<T> outcome) {
  REQUIRE_MESSAGE(outcome.has_value(), (outcome ? std::string{} : outcome.error().message));
  if constexpr (!std::is_void_v<T>) {
    return std::move(*outcome);
  }
}

template <class T>
std::string failure_of(const result<T>& outcome) {
  return outcome ? "none" : std::string{name_of(outcome.error().code)};
}

inline std::string quipu_binary() {
  const char* path = std::getenv("QUIPU_BINARY");
  REQUIRE_MESSAGE(path != nullptr, "set QUIPU_BINARY to the quipu program");
  return path;
}

/// Three real nodes.
struct live_cluster {
  live_cluster() { must(nodes.await_ready()); }

  /// For tests that kill nothing, and keep to books of their own.
  static live_cluster& shared() {
    static live_cluster cluster;
    return cluster;
  }

  client through(std::size_t node) { return must(client::connect(nodes.nodes()[node].url)); }

  std::unique_ptr<scratch_folder> folder = must(scratch_folder::create(3));
  local_cluster nodes = must(local_cluster::launch(quipu_binary(), folder->shape().config_path(),
                                                   [](const auto& /*node*/, auto /*line*/) {}));
};

}  // namespace quipu
