#include "actors/queue/picker.hpp"

namespace quipu::queues {

std::optional<pick> picker::next(seqnum through) {
  if (is_ready(retry_, state_.retries(), through)) {
    return pick{*state_.find(retry_++->second)};
  }
  const auto lane = next_lane(through);
  if (is_ready(delayed_, state_.delayed(), through) &&
      (!lane || delayed_->first <= head_of(*lane)->time)) {
    return pick{*state_.find(delayed_++->second)};
  }
  return lane ? std::optional{take_from(*lane)} : std::nullopt;
}

bool picker::is_ready(timeline::const_iterator at, const timeline& line, seqnum through) const {
  return at != line.end() && at->first <= state_.time() && at->second <= through;
}

const lane_head* picker::head_of(std::size_t lane) const {
  const auto& heads = seen_.lanes[lane].heads;
  return taken_[lane] < heads.size() ? &heads[taken_[lane]] : nullptr;
}

// The lane with the oldest push of the first shard, from `turn_` on, that has any.
std::optional<std::size_t> picker::next_lane(seqnum through) const {
  std::optional<std::size_t> best;
  std::pair best_rank{shards_, max_seqnum};
  for (std::size_t lane = 0; lane < ready_lanes; ++lane) {
    const lane_head* head = head_of(lane);
    if (head == nullptr || head->seq > through) {
      continue;
    }
    const std::pair rank{(shard_of(lane, shards_) + shards_ - turn_) % shards_, head->seq};
    if (rank < best_rank) {
      best = lane;
      best_rank = rank;
    }
  }
  return best;
}

pick picker::take_from(std::size_t lane) {
  const lane_head& head = *head_of(lane);
  ++taken_[lane];
  turn_ = (shard_of(lane, shards_) + 1) % shards_;
  return {{.id = head.seq,
           .pushed = head.time,
           .stream = {stream::kind::lane, lane},
           .place = head.seq,
           .bytes = head.bytes},
          true};
}

}  // namespace quipu::queues
