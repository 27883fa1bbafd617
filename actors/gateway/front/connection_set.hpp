#pragma once

#include <cstdint>
#include <memory>

#include <absl/container/flat_hash_map.h>

#include "actors/metrics.hpp"

namespace quipu {

class client_connection {
public:
  virtual ~client_connection() = default;

  /// Ends the connection at once, and removes it from its set. It may be called again.
  virtual void close() = 0;
  /// Timeouts count these, so a request costs no timer, and a stall of the node times nobody out.
  virtual void on_second() {}
  /// Gives up all the bytes that the connection holds.
  virtual void evict() { close(); }
};

/// Owns a server's connections, and bounds the memory that they hold between them.
class connection_set {
public:
  explicit connection_set(metrics& counts) : counts_{counts} {}

  void add(std::shared_ptr<client_connection> connection);
  /// The caller must hold a reference of its own.
  void remove(const client_connection& connection);
  std::size_t size() const { return members_.size(); }

  /// Notes how many bytes of half-read requests and unwritten replies a connection has, now that it
  /// has made progress. Past the budget, those that have been stalled for longest are evicted.
  void hold(const client_connection& connection, std::size_t bytes);

  void on_second();
  void close_all();

private:
  struct member {
    std::shared_ptr<client_connection> connection;
    std::size_t held_bytes = 0;
    std::uint64_t progressed_at = 0;
  };

  void evict_most_stalled();
  void for_each(void (client_connection::*action)());

  metrics& counts_;
  absl::flat_hash_map<const client_connection*, member> members_;
  std::size_t held_bytes_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace quipu
