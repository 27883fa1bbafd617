#pragma once

#include "actors/queue/survey.hpp"

namespace quipu::queues {

struct delivery {
  const held_message* message = nullptr;
  std::string_view record;
};

message messages_reply(const std::vector<delivery>& given, std::uint32_t shards,
                       const service_context& world);
message reply_of(const memo& outcome);
message pinned_reply(seqnum pin);
message purged_reply(const receipt& deletion);
message names_reply(const book_list& found);
/// The survey must have counted the lanes.
message status_reply(const queue_state& state, const survey& seen, log_time now);

}  // namespace quipu::queues
