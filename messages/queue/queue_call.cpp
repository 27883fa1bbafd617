#include "messages/queue/queue_call.hpp"

#include "messages/queue/records.hpp"

namespace quipu::queues {

message encode(const queue_call& asked) {
  draft<wire::queue::Call> stored{96 + asked.queue.size() + asked.reason.size() + asked.to.size() +
                                  asked.receipts.size() * sizeof(lease_receipt)};
  stored->setQueue(as_text(asked.queue));
  stored->setKind(raw(asked.kind));
  stored->setToken(asked.token);
  stored->setSince(raw(asked.since));
  stored->setMax(asked.max);
  stored->setHasSpan(asked.span.has_value());
  stored->setSpan(asked.span.value_or(duration::zero()).count());
  stored->setVerb(raw(asked.verb));
  write_each(stored->initReceipts(asked.receipts.size()), asked.receipts,
             [](auto to, const lease_receipt& each) { write(to, each); });
  stored->setReason(as_text(asked.reason));
  stored->setTo(as_text(asked.to));
  stored->setThrough(raw(asked.through));
  return stored.done();
}

queue_call call_from(wire::queue::Call::Reader stored) {
  return {.queue = std::string{view_of(stored.getQueue())},
          .kind = call_kind{stored.getKind()},
          .token = stored.getToken(),
          .since = seqnum{stored.getSince()},
          .max = stored.getMax(),
          .span = stored.getHasSpan() ? std::optional{duration{stored.getSpan()}} : std::nullopt,
          .verb = verb{stored.getVerb()},
          .receipts = read_each(stored.getReceipts(), receipt_from),
          .reason = std::string{view_of(stored.getReason())},
          .to = std::string{view_of(stored.getTo())},
          .through = seqnum{stored.getThrough()}};
}

}  // namespace quipu::queues
