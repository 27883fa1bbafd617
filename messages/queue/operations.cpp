#include "messages/queue/operations.hpp"

#include <xxhash.h>

#include "messages/queue/checks.hpp"
#include "messages/queue/steward.hpp"
#include "messages/queue/streams.hpp"
#include "messages/spelling.hpp"

namespace quipu::queues {
namespace {

/// Leaves out the Ticket, which may have grown by the time that a push is repeated.
std::uint64_t fingerprint_of(std::string_view name, const std::vector<new_message>& messages) {
  std::uint64_t hash = XXH3_64bits(name.data(), name.size());
  for (const new_message& each : messages) {
    hash = XXH3_64bits_withSeed(each.key.data(), each.key.size(), hash + each.delay.count());
    hash = XXH3_64bits_withSeed(each.data.data(), each.data.size(), hash);
  }
  return hash;
}

/// Empty if the position of the push will cover all of it.
std::string ticket_to_carry(const ticket& producer, const session& log) {
  ticket joined = log.position();
  return joined.join(producer) && joined == log.position() ? "" : producer.text();
}

result<entry> push_entry(const session& log, std::string_view name, push_request& request) {
  entry pushes{.idempotency_key = std::move(request.idempotency_key)};
  if (!pushes.idempotency_key.empty()) {
    pushes.fingerprint = fingerprint_of(name, request.messages);
  }
  auto& records = std::get<std::vector<new_record>>(pushes.action);
  records.reserve(request.messages.size());
  wrapping around{.ticket = ticket_to_carry(request.producer, log)};
  bool any_delayed = false;
  for (new_message& each : request.messages) {
    around.key = std::move(each.key);
    around.delay = each.delay;
    if (auto checked = check(around, each.data.size()); !checked) {
      return fail(std::move(checked.error()));
    }
    records.push_back(push_record(name, std::move(each.data), around));
    any_delayed = any_delayed || each.delay != duration::zero();
  }
  if (any_delayed) {
    records.push_back(chore_for(name, chore_from::client));
  }
  return pushes;
}

queued_message message_from(wire::queue::Messages::Reader reply,
                            wire::queue::Messages::Message::Reader stored) {
  stored_message found = message_in(view_of(stored.getRecord())).value_or(stored_message{});
  const seqnum id{stored.getId()};
  ticket position{cluster_id{reply.getCluster()}, color_id{reply.getColor()}, id};
  if (!found.wrapping.ticket.empty()) {
    // One from another cluster does not join, and is left out.
    std::ignore = position.join(ticket::parse(found.wrapping.ticket).value_or(ticket{}));
  }
  return {.id = id,
          .time = log_time_at(stored.getPushed()),
          .attempt = stored.getAttempt(),
          .shard = shard_of(lane_of(found.wrapping.key), reply.getShards()),
          .receipt = {stored.getLease() != 0 ? id : no_seqnum, seqnum{stored.getLease()}},
          .lease_end = log_time_at(stored.getLeaseEnd()),
          .key = std::move(found.wrapping.key),
          .data = std::string{found.data},
          .ticket = std::move(position),
          .reason = std::string{view_of(stored.getReason())},
          .dead_letter = std::move(found.wrapping.dead_letter)};
}

message_list messages_from(wire::queue::Messages::Reader reply, const ticket& position) {
  message_list list{
      read_each(reply.getMessages(), [&](auto each) { return message_from(reply, each); }),
      position};
  for (const queued_message& each : list.messages) {
    std::ignore = list.ticket.join(each.ticket);
  }
  return list;
}

settled settled_from(wire::queue::Memo::Reader reply, std::size_t receipts,
                     const ticket& position) {
  settled outcome{std::vector<bool>(receipts, true), position};
  const auto refused = reply.getStale();
  for (capnp::uint index = 0; index < refused.size() && index < receipts; ++index) {
    outcome.accepted[index] = !refused[index];
  }
  return outcome;
}

status status_from(wire::queue::Status::Reader reply, const ticket& position) {
  status found{reply.getReady(),
               reply.getDelayed(),
               reply.getLeased(),
               std::nullopt,
               settings_from(reply.getSettings()),
               position};
  if (found.ready + found.leased != 0) {
    found.oldest_age = duration{reply.getOldestAge()};
  }
  return found;
}

name_list names_from(wire::queue::Names::Reader reply, const ticket& position) {
  return {read_each(reply.getNames(), [](auto each) { return std::string{view_of(each)}; }),
          reply.getMore(), position};
}

receipt purge_from(wire::queue::Purged::Reader reply, const ticket& position) {
  return {seqnum{reply.getSeq()}, log_time_at(reply.getTime()), position};
}

/// Calls `send(asked, done)` once the call has its token.
template <class T, class Send>
void once_identified(session& log, queue_call asked, const identity& by, callback<T> done,
                     Send send) {
  identify(log, std::move(asked), by,
           [done = std::move(done), send](result<queue_call> identified) mutable {
             identified ? send(std::move(*identified), std::move(done))
                        : done(fail(std::move(identified.error())));
           });
}

/// Each batch is a call with a token of its own, derived from the one before.
void redrive_from(session& log, queue_call asked, std::uint64_t moved, std::uint64_t most,
                  callback<redriven> done) {
  asked.max = std::min<std::uint64_t>(most - moved, most_at_once);
  auto go_on = [&log, asked, moved, most,
                done = std::move(done)](result<library_reply> reply) mutable {
    if (!reply) {
      if (moved != 0) {
        reply.error().code = error_code::outcome_unknown;
      }
      done(fail(std::move(reply.error())));
      return;
    }
    const auto batch = reply->body.as<wire::queue::Memo>();
    moved += batch.getMoved();
    if (batch.getMoved() == 0 || moved >= most) {
      done(redriven{moved, reply->ticket});
      return;
    }
    asked.since = after(seqnum{batch.getMade()});
    asked.token = XXH3_64bits(&asked.token, sizeof asked.token);
    redrive_from(log, std::move(asked), moved, most, std::move(done));
  };
  send_to_steward(log, asked, {}, std::move(go_on));
}

}  // namespace

void push(session& log, std::string_view name, push_request request, callback<receipt> done) {
  auto pushes =
      check_name("queue", name)
          .and_then([&] { return check_count("the number of messages", request.messages.size()); })
          .and_then([&] { return push_entry(log, name, request); });
  pushes ? log.append(std::move(*pushes), log.now(), std::move(done))
         : done(fail(std::move(pushes.error())));
}

void claim(session& log, const std::string& name, const claim_request& request,
           callback<message_list> done) {
  once_identified(log, {.queue = name, .max = request.max, .span = request.lease}, request.identity,
                  std::move(done), [&log, wait = request.wait](const queue_call& asked, auto then) {
                    ask_steward<wire::queue::Messages>(log, asked, wait, std::move(then),
                                                       messages_from);
                  });
}

void settle(session& log, const std::string& name, const settlement& request,
            callback<settled> done) {
  const auto read = [count = request.receipts.size()](auto reply, const ticket& position) {
    return settled_from(reply, count, position);
  };
  once_identified(log,
                  {.queue = name,
                   .kind = call_kind::settle,
                   .span = request.span,
                   .verb = request.verb,
                   .receipts = request.receipts,
                   .reason = request.reason},
                  request.identity, std::move(done),
                  [&log, read](const queue_call& asked, auto then) {
                    ask_steward<wire::queue::Memo>(log, asked, {}, std::move(then), read);
                  });
}

void peek(session& log, const std::string& name, std::uint32_t max, callback<message_list> done) {
  ask_steward<wire::queue::Messages>(log, {.queue = name, .kind = call_kind::peek, .max = max}, {},
                                     std::move(done), messages_from);
}

void describe(session& log, const std::string& name, callback<status> done) {
  ask_steward<wire::queue::Status>(log, {.queue = name, .kind = call_kind::describe}, {},
                                   std::move(done), status_from);
}

void configure(session& log, const std::string& name, const settings& chosen,
               std::string idempotency_key, callback<receipt> done) {
  if (auto checked = check_name("queue", name).and_then([&] { return check(chosen, name); });
      !checked) {
    done(fail(std::move(checked.error())));
    return;
  }
  draft<wire::queue::Notice> notice{128 + chosen.dead_letter.size()};
  write(notice->initSettings(), chosen);
  const message header = notice.done();
  log.append({.action = std::vector<new_record>{{book_of(name), {inbox_tag}, sealed({}, &header)},
                                                chore_for(name, chore_from::client)},
              .idempotency_key = std::move(idempotency_key)},
             log.now(), std::move(done));
}

void redrive(session& log, const std::string& name, const redrive_request& request,
             callback<redriven> done) {
  const std::uint64_t most = request.max.value_or(std::numeric_limits<std::uint64_t>::max());
  // Until it has its token, `through` holds the limit, which makes that a part of the fingerprint.
  queue_call whole{.queue = name,
                   .kind = call_kind::redrive,
                   .max = static_cast<std::uint32_t>(std::min<std::uint64_t>(most, most_at_once)),
                   .to = request.to,
                   .through = seqnum{most}};
  once_identified(log, std::move(whole), {request.idempotency_key}, std::move(done),
                  [&log, most](queue_call asked, auto then) {
                    asked.through = asked.since;
                    redrive_from(log, std::move(asked), 0, most, std::move(then));
                  });
}

void purge(session& log, const std::string& name, std::string idempotency_key,
           callback<receipt> done) {
  once_identified(log, {.queue = name, .kind = call_kind::purge}, {std::move(idempotency_key)},
                  std::move(done), [&log](const queue_call& asked, auto then) {
                    ask_steward<wire::queue::Purged>(log, asked, {}, std::move(then), purge_from);
                  });
}

void list(session& log, const list_request& request, callback<name_list> done) {
  ask_steward<wire::queue::Names>(
      log, {.queue = request.after, .kind = call_kind::list, .max = request.limit}, {},
      std::move(done), names_from);
}

}  // namespace quipu::queues
