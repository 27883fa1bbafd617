#pragma once

#include "messages/queue/queue_call.hpp"
#include "messages/session.hpp"

namespace quipu::queues {

void send_to_steward(session& log, const queue_call& asked, duration wait,
                     callback<library_reply> done);

/// Calls the steward, and gives `done` what `read(reply, ticket)` makes of an answer.
template <class Reply, class T, class Read>
void ask_steward(session& log, const queue_call& asked, duration wait, callback<T> done,
                 Read read) {
  send_to_steward(log, asked, wait,
                  [done = std::move(done), read = std::move(read)](result<library_reply> reply) {
                    if (reply) {
                      done(read(reply->body.as<Reply>(), reply->ticket));
                    } else {
                      done(fail(std::move(reply.error())));
                    }
                  });
}

/// Gives the call its token. That of an idempotency key is the seqnum of the entry that spent it,
/// so the log remembers the key and tells a repeat from another request. A purge or a redrive
/// always gets such an entry, which also marks the last message that a redrive may move.
void identify(session& log, queue_call asked, const identity& by, callback<queue_call> done);

}  // namespace quipu::queues
