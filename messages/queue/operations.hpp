#pragma once

#include "messages/queue/requests.hpp"
#include "messages/session.hpp"

// The client half of queues. `name` is a queue's own name, in the session's color. A queue answers
// at the latest level, which meets any other.

namespace quipu::queues {

/// The messages' ids are the receipt's seqnum and those that follow it.
void push(session& log, std::string_view name, push_request request, callback<receipt> done);
void claim(session& log, const std::string& name, const claim_request& request,
           callback<message_list> done);
void settle(session& log, const std::string& name, const settlement& request,
            callback<settled> done);
/// The messages that the next claim would get.
void peek(session& log, const std::string& name, std::uint32_t max, callback<message_list> done);
void describe(session& log, const std::string& name, callback<status> done);
/// Replaces all of the settings.
void configure(session& log, const std::string& name, const settings& chosen,
               std::string idempotency_key, callback<receipt> done);
/// Moves the ready messages of the dead-letter queue `name`.
void redrive(session& log, const std::string& name, const redrive_request& request,
             callback<redriven> done);
/// Deletes the queue: its messages, leases and settings.
void purge(session& log, const std::string& name, std::string idempotency_key,
           callback<receipt> done);
/// The color's queues, in the order of their names.
void list(session& log, const list_request& request, callback<name_list> done);

}  // namespace quipu::queues
