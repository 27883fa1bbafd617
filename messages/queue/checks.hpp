#pragma once

#include "messages/queue/queue_call.hpp"
#include "messages/queue/records.hpp"

// A client checks what it sends, and a steward what it is sent or finds in the log.

namespace quipu::queues {

result<> check(const wrapping& around, std::size_t data_bytes);
result<> check(const settings& chosen, std::string_view queue);
result<> check(const queue_call& asked);
/// `what` is the word for the count in the message.
result<> check_count(std::string_view what, std::size_t count);
error stale_receipt(const lease_receipt& held);

}  // namespace quipu::queues
