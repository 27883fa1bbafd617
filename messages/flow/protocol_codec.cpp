#include <kj/debug.h>

#include "messages/flow/codec.hpp"

namespace quipu::flow {
namespace {

constexpr std::size_t attempt_overhead = 160;
/// No call has room for more commands, unless it leaves their fields out.
constexpr std::size_t most_exchange_items = 131'072;

void write_attempt(schema::Attempt::Builder to, const attempt_id& from) {
  to.setFlow(as_text(from.flow));
  to.setRun(as_text(from.run));
  to.setKey(as_text(from.key));
  to.setNumber(from.number);
}

attempt_id attempt_from(schema::Attempt::Reader stored) {
  return {string_of(stored.getFlow()), string_of(stored.getRun()), string_of(stored.getKey()),
          stored.getNumber()};
}

void write_retry(schema::Command::Retry::Builder to, const retry_policy& from) {
  to.setHasAttempts(from.attempts.has_value());
  to.setAttempts(from.attempts.value_or(0));
  to.setDelay(from.delay.count());
  to.setFactor(from.factor);
  to.setMaxDelay(from.max_delay.count());
}

retry_policy retry_from(schema::Command::Retry::Reader stored) {
  return {stored.getHasAttempts() ? std::optional{stored.getAttempts()} : std::nullopt,
          duration{stored.getDelay()}, stored.getFactor(), duration{stored.getMaxDelay()}};
}

void write_command(schema::Command::Builder to, const command& from) {
  to.setType(raw(from.type));
  to.setPosition(from.position);
  to.setHasKind(from.kind.has_value());
  to.setKind(raw(from.kind.value_or(operation_kind{})));
  to.setInTransaction(from.transaction.has_value());
  to.setTransaction(from.transaction.value_or(0));
  to.setTryNumber(from.try_number);
  to.setKeep(from.keep);
  to.setValue(as_text(from.value));
  to.setTicket(as_text(from.ticket));
  if (from.kind) {
    to.setName(as_text(from.name));
    to.setKey(as_text(from.key));
    to.setDuration(as_text(from.duration));
  }
  if (!from.why.empty()) {
    write(to.initWhy(), from.why);
  }
  if (from.type == command_type::failure) {
    write_retry(to.initRetry(), from.retry);
  }
}

command command_from(schema::Command::Reader stored) {
  KJ_REQUIRE(stored.getType() < command_names.size(), "a command is of no known type");
  return {command_type{stored.getType()},
          stored.getPosition(),
          stored.getHasKind() ? std::optional{kind_from(stored.getKind())} : std::nullopt,
          string_of(stored.getName()),
          string_of(stored.getKey()),
          string_of(stored.getValue()),
          string_of(stored.getDuration()),
          stored.getInTransaction() ? std::optional{stored.getTransaction()} : std::nullopt,
          stored.getTryNumber(),
          string_of(stored.getTicket()),
          fault_from(stored.getWhy()),
          stored.hasRetry() ? retry_from(stored.getRetry()) : retry_policy{},
          stored.getKeep()};
}

void write_report(schema::Exchange::Report::Builder to, const report& from) {
  write_attempt(to.initOf(), from.of);
  to.setSeen(from.seen);
  write_each(to.initCommands(from.commands.size()), from.commands, write_command);
}

report report_from(schema::Exchange::Report::Reader stored) {
  return {attempt_from(stored.getOf()), stored.getSeen(),
          read_each(stored.getCommands(), command_from)};
}

void write_delivery(schema::Deliveries::Delivery::Builder to, const delivery& from) {
  write_attempt(to.initTo(), from.to);
  to.setTask(from.task);
  to.setMore(from.more);
  to.setOver(from.over);
  to.setFrom(from.from);
  to.setVersion(as_text(from.version));
  write_each(to.initEvents(from.events.size()), from.events,
             [](auto stored, const event& each) { write(stored, each); });
  if (from.callee) {
    write(to.initEndpoint(), *from.callee);
  }
}

delivery delivery_from(schema::Deliveries::Delivery::Reader stored) {
  return {attempt_from(stored.getTo()),
          stored.getTask(),
          stored.getMore(),
          stored.getOver(),
          stored.getFrom(),
          string_of(stored.getVersion()),
          read_each(stored.getEvents(), event_from),
          stored.hasEndpoint() ? std::optional{endpoint_from(stored.getEndpoint())} : std::nullopt};
}

template <class Item>
std::size_t expected_bytes(const attempt_id& attempt, const std::vector<Item>& items) {
  std::size_t bytes = attempt_overhead + attempt.flow.size() + attempt.run.size();
  for (const Item& each : items) {
    bytes += size_of(each);
  }
  return bytes;
}

}  // namespace

void write(schema::Endpoint::Builder to, const endpoint& from) {
  to.setVersion(as_text(from.version));
  to.setUrl(as_text(from.url));
  to.setSecret(as_text(from.secret));
  to.setTimeout(from.timeout.count());
  to.setConcurrency(from.concurrency);
}

endpoint endpoint_from(schema::Endpoint::Reader stored) {
  return {string_of(stored.getVersion()), string_of(stored.getUrl()), string_of(stored.getSecret()),
          duration{stored.getTimeout()}, stored.getConcurrency()};
}

message encode(const exchange& from) {
  std::size_t bytes = attempt_overhead * (1 + from.flows.size());
  for (const report& each : from.reports) {
    bytes += expected_bytes(each.of, each.commands);
  }
  draft<schema::Exchange> to{bytes};
  to->setWorker(as_text(from.worker));
  to->setTake(from.take);
  to->setLease(from.lease.count());
  to->setCallsEndpoints(from.calls_endpoints);
  to->setKnownColors(from.known_colors);
  write_each(to->initFlows(from.flows.size()), from.flows, [](auto stored, const offer& each) {
    stored.setName(as_text(each.name));
    stored.setVersion(as_text(each.version));
    stored.setDraining(each.draining);
  });
  write_each(to->initReports(from.reports.size()), from.reports, write_report);
  return to.done();
}

exchange decode(schema::Exchange::Reader stored) {
  std::size_t items = stored.getFlows().size();
  for (const auto each : stored.getReports()) {
    items += 1 + each.getCommands().size();
  }
  KJ_REQUIRE(items <= most_exchange_items, "an exchange has too many commands");
  const auto offer_from = [](schema::Exchange::Offer::Reader each) {
    return offer{string_of(each.getName()), string_of(each.getVersion()), each.getDraining()};
  };
  return {.worker = string_of(stored.getWorker()),
          .flows = read_each(stored.getFlows(), offer_from),
          .take = stored.getTake(),
          .lease = duration{stored.getLease()},
          .reports = read_each(stored.getReports(), report_from),
          .calls_endpoints = stored.getCallsEndpoints(),
          .known_colors = stored.getKnownColors()};
}

message encode(const exchange_reply& from) {
  std::size_t bytes = 0;
  for (const delivery& each : from.deliveries) {
    bytes += expected_bytes(each.to, each.events);
  }
  draft<schema::Deliveries> to{bytes};
  write_each(to->initDeliveries(from.deliveries.size()), from.deliveries, write_delivery);
  auto colors = to->initColors(from.colors.size());
  for (capnp::uint index = 0; index < colors.size(); ++index) {
    colors.set(index, as_text(from.colors[index]));
  }
  return to.done();
}

exchange_reply decode(schema::Deliveries::Reader stored) {
  return {read_each(stored.getDeliveries(), delivery_from),
          read_each(stored.getColors(), string_of)};
}

}  // namespace quipu::flow
