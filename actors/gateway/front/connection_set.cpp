#include "actors/gateway/front/connection_set.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "messages/limits.hpp"

namespace quipu {
namespace {

constexpr std::size_t budget_bytes = 192_MiB;

}  // namespace

void connection_set::add(std::shared_ptr<client_connection> connection) {
  const auto* key = connection.get();
  members_.emplace(key, member{std::move(connection)});
  counts_.connections.Set(static_cast<double>(size()));
}

void connection_set::remove(const client_connection& connection) {
  if (const auto removed = members_.extract(&connection)) {
    held_bytes_ -= removed.mapped().held_bytes;
    counts_.connections.Set(static_cast<double>(size()));
  }
}

void connection_set::hold(const client_connection& connection, std::size_t bytes) {
  const auto found = members_.find(&connection);
  if (found == members_.end()) {
    return;
  }
  const std::size_t before = std::exchange(found->second.held_bytes, bytes);
  found->second.progressed_at = ++steps_;
  held_bytes_ = held_bytes_ - before + bytes;
  while (held_bytes_ > budget_bytes) {
    evict_most_stalled();
  }
}

void connection_set::on_second() {
  for_each(&client_connection::on_second);
}

void connection_set::close_all() {
  for_each(&client_connection::close);
}

void connection_set::evict_most_stalled() {
  const auto rank = [](const auto& each) {
    return std::pair{each.second.held_bytes == 0, each.second.progressed_at};
  };
  member& stalled = std::ranges::min_element(members_, {}, rank)->second;
  held_bytes_ -= std::exchange(stalled.held_bytes, 0);
  std::shared_ptr {
    stalled.connection
  } -> evict();
}

// Over a copy, because the action may remove members.
void connection_set::for_each(void (client_connection::*action)()) {
  std::vector<std::shared_ptr<client_connection>> connections;
  connections.reserve(size());
  for (const auto& [key, each] : members_) {
    connections.push_back(each.connection);
  }
  for (const auto& connection : connections) {
    (*connection.*action)();
  }
}

}  // namespace quipu
