#pragma once

#include "actors/queue/survey.hpp"

namespace quipu::queues {

struct pick {
  held_message message;
  /// It comes straight from its lane, and so follows the last such pick of that lane.
  bool is_fresh = false;
};

/// Walks through the ready messages in the order that they are handed out. It changes nothing, and
/// is good for as many picks as the survey's demand.
class picker {
public:
  /// `turn` is the shard to try first.
  picker(const queue_state& state, const survey& seen, std::uint32_t shards, std::uint32_t turn)
      : state_{state},
        seen_{seen},
        shards_{shards},
        turn_{turn % shards},
        retry_{state.retries().begin()},
        delayed_{state.delayed().begin()} {}

  /// Leaves the messages with ids above `through`.
  std::optional<pick> next(seqnum through = max_seqnum);
  std::uint32_t turn() const { return turn_; }

private:
  bool is_ready(timeline::const_iterator at, const timeline& line, seqnum through) const;
  const lane_head* head_of(std::size_t lane) const;
  std::optional<std::size_t> next_lane(seqnum through) const;
  pick take_from(std::size_t lane);

  const queue_state& state_;
  const survey& seen_;
  std::uint32_t shards_;
  std::uint32_t turn_;
  timeline::const_iterator retry_;
  timeline::const_iterator delayed_;
  std::array<std::size_t, ready_lanes> taken_{};
};

}  // namespace quipu::queues
