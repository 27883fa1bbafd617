#include "messages/queue/in_transaction.hpp"

#include "messages/queue/checks.hpp"
#include "messages/queue/steward.hpp"
#include "messages/queue/streams.hpp"
#include "messages/spelling.hpp"

namespace quipu::queues {

result<> add_push(commit_parts& parts, std::string_view name, new_message pushed,
                  const ticket& producer) {
  const wrapping around{std::move(pushed.key), producer.empty() ? "" : producer.text(),
                        pushed.delay};
  return check_name("queue", name)
      .and_then([&] { return check(around, pushed.data.size()); })
      .map([&] {
        parts.records.push_back(push_record(name, std::move(pushed.data), around));
        if (around.delay != duration::zero()) {
          parts.records.push_back(chore_for(name, chore_from::client));
        }
      });
}

void add_ack(session& log, const std::string& name, lease_receipt held,
             callback<commit_parts> done) {
  const auto parts_of = [name, held](wire::queue::Pinned::Reader pinned, const ticket&) {
    draft<wire::queue::Notice> notice;
    write(notice->initAck(), held);
    const message header = notice.done();
    const std::string tag = stream{stream::kind::pin, raw(held.id)}.tag();
    return commit_parts{{{book_of(name), {tag, inbox_tag}, sealed({}, &header)},
                         chore_for(name, chore_from::client)},
                        {{book_of(name), tag, seqnum{pinned.getPin()}}}};
  };
  ask_steward<wire::queue::Pinned>(log, {.queue = name, .kind = call_kind::pin, .receipts = {held}},
                                   {}, std::move(done), parts_of);
}

}  // namespace quipu::queues
