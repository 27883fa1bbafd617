#include "messages/queue/steward.hpp"

#include <xxhash.h>

#include "messages/queue/checks.hpp"
#include "messages/queue/streams.hpp"

namespace quipu::queues {

void send_to_steward(session& log, const queue_call& asked, duration wait,
                     callback<library_reply> done) {
  if (auto checked = check(asked); !checked) {
    done(fail(std::move(checked.error())));
    return;
  }
  // A pin that nobody uses changes nothing that a user can see.
  const bool writes = asked.kind == call_kind::claim || asked.kind == call_kind::settle ||
                      asked.kind == call_kind::redrive || asked.kind == call_kind::purge;
  log.call({.to = library::queue, .request = encode(asked), .wait = wait, .writes = writes},
           log.now(), std::move(done));
}

void identify(session& log, queue_call asked, const identity& by, callback<queue_call> done) {
  const bool is_redrive = asked.kind == call_kind::redrive;
  if (by.idempotency_key.empty() && !is_redrive && asked.kind != call_kind::purge) {
    asked.token = by.token;
    done(std::move(asked));
    return;
  }
  if (auto checked = check(asked); !checked) {
    done(fail(std::move(checked.error())));
    return;
  }
  const message request = encode(asked);
  entry stamp{.action = std::vector{chore_for(asked.queue, chore_from::client)},
              .idempotency_key = by.idempotency_key,
              .fingerprint = XXH3_64bits(request.bytes().data(), request.size()),
              .frees_space = !is_redrive};
  log.append(std::move(stamp), log.now(),
             [asked = std::move(asked), is_redrive,
              done = std::move(done)](result<receipt> spent) mutable {
               done(spent.map([&](const receipt& first) {
                 asked.token = raw(first.seq);
                 asked.since = first.repeated || is_redrive ? first.seq : no_seqnum;
                 return std::move(asked);
               }));
             });
}

}  // namespace quipu::queues
