#pragma once

#include <absl/container/flat_hash_map.h>

#include "actors/queue/picker.hpp"

namespace quipu::queues {

/// The records of the messages that one round hands out or copies.
class bodies {
public:
  void want(const pick& picked);
  /// Whether the round has asked for as much as it should hold at once.
  bool full() const;
  void fetch(errands& io);
  /// Empty if the log does not have it.
  std::string_view of(const held_message& held) const;

private:
  struct span {
    queues::stream stream;
    seqnum first{};
    seqnum last{};
    std::size_t count = 0;
    std::size_t bytes = 0;
  };

  std::vector<span> spans_;
  /// For each lane, its last span of fresh picks.
  std::array<std::optional<std::size_t>, ready_lanes> growing_;
  std::size_t bytes_ = 0;
  absl::flat_hash_map<seqnum, std::string> found_;
};

}  // namespace quipu::queues
