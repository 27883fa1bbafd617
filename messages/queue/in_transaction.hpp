#pragma once

#include "messages/queue/requests.hpp"
#include "messages/session.hpp"
#include "messages/transaction/commit_parts.hpp"

// A queue's share of an entry that others fill too. `name` is a queue's own name, in the entry's
// color.

namespace quipu::queues {

/// The first record that it adds is the message, whose seqnum will be the message's id. `producer`
/// need only cover other colors.
result<> add_push(commit_parts& parts, std::string_view name, new_message pushed,
                  const ticket& producer = {});

/// Gives the parts that acknowledge a message, and void their entry unless the receipt is still
/// good where it lands. If the receipt is stale already, it fails with `refused`.
void add_ack(session& log, const std::string& name, lease_receipt held,
             callback<commit_parts> done);

}  // namespace quipu::queues
