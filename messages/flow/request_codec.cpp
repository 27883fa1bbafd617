#include <kj/debug.h>

#include "messages/flow/codec.hpp"

namespace quipu::flow {
namespace {

void write_step(schema::RunView::Step::Builder to, const step_view& from) {
  to.setPosition(from.position);
  to.setKind(raw(from.kind));
  to.setName(as_text(from.name));
  to.setStatus(raw(from.status));
  to.setTries(from.tries);
  to.setSeq(raw(from.seq));
  to.setChild(as_text(from.child));
  if (!from.error.empty()) {
    write(to.initWhy(), from.error);
  }
}

step_view step_from(schema::RunView::Step::Reader stored) {
  return {stored.getPosition(),        kind_from(stored.getKind()),
          string_of(stored.getName()), status_from(stored.getStatus()),
          stored.getTries(),           seqnum{stored.getSeq()},
          fault_from(stored.getWhy()), string_of(stored.getChild())};
}

}  // namespace

ticket ticket_from(std::string_view text) {
  return text.empty() || text.size() > ticket_bytes ? ticket{}
                                                    : ticket::parse(text).value_or(ticket{});
}

std::string text_of(const ticket& position) {
  return position.empty() ? "" : position.text();
}

message encode(const run_request& from) {
  draft<schema::RunRequest> to{256 + from.id.size() + from.value.size()};
  to->setAction(raw(from.action));
  to->setFlow(as_text(from.flow));
  to->setId(as_text(from.id));
  to->setName(as_text(from.name));
  to->setValue(as_text(from.value));
  to->setVersion(as_text(from.version));
  to->setToken(as_text(from.idempotency_key.empty() ? from.token : from.idempotency_key));
  to->setTicket(as_text(text_of(from.position)));
  to->setFrom(from.from);
  to->setForce(from.force);
  return to.done();
}

run_request decode(schema::RunRequest::Reader stored) {
  KJ_REQUIRE(stored.getAction() <= raw(run_action::resume), "an action is unknown");
  return {.action = run_action{stored.getAction()},
          .flow = string_of(stored.getFlow()),
          .id = string_of(stored.getId()),
          .name = string_of(stored.getName()),
          .value = string_of(stored.getValue()),
          .version = string_of(stored.getVersion()),
          .token = string_of(stored.getToken()),
          .position = ticket_from(view_of(stored.getTicket())),
          .from = stored.getFrom(),
          .force = stored.getForce()};
}

message encode(const run_view& from) {
  draft<schema::RunView> to{256 + from.result.size() + 96 * from.steps.size()};
  to->setStatus(raw(from.status));
  to->setIsNew(from.is_new);
  to->setResult(as_text(from.result));
  write(to->initWhy(), from.error);
  to->setVersion(as_text(from.version));
  to->setAttempts(from.attempts);
  to->setParentFlow(as_text(from.parent_flow));
  to->setParentId(as_text(from.parent_id));
  to->setCreated(raw(from.created));
  to->setUpdated(raw(from.updated));
  write_each(to->initSteps(from.steps.size()), from.steps, write_step);
  to->setNext(from.next);
  to->setTicket(as_text(text_of(from.ticket)));
  return to.done();
}

run_view decode(schema::RunView::Reader stored) {
  return {status_from(stored.getStatus()),         stored.getIsNew(),
          string_of(stored.getResult()),           fault_from(stored.getWhy()),
          string_of(stored.getVersion()),          stored.getAttempts(),
          string_of(stored.getParentFlow()),       string_of(stored.getParentId()),
          log_time_at(stored.getCreated()),        log_time_at(stored.getUpdated()),
          read_each(stored.getSteps(), step_from), stored.getNext(),
          ticket_from(view_of(stored.getTicket()))};
}

message encode(const run_query& from) {
  draft<schema::RunQuery> to;
  to->setFlow(as_text(from.flow));
  to->setHasStatus(from.status.has_value());
  to->setStatus(raw(from.status.value_or(run_status{})));
  to->setLimit(from.limit);
  to->setAfter(as_text(from.after));
  return to.done();
}

run_query decode(schema::RunQuery::Reader stored) {
  return {string_of(stored.getFlow()),
          stored.getHasStatus() ? std::optional{status_from(stored.getStatus())} : std::nullopt,
          stored.getLimit(), string_of(stored.getAfter())};
}

message encode(const run_list& from) {
  draft<schema::RunList> to{64 * from.runs.size()};
  write_each(to->initRuns(from.runs.size()), from.runs, [](auto stored, const listed_run& each) {
    stored.setId(as_text(each.id));
    stored.setStatus(raw(each.status));
  });
  to->setNext(as_text(from.next));
  return to.done();
}

run_list decode(schema::RunList::Reader stored) {
  const auto run_from = [](schema::RunList::Run::Reader each) {
    return listed_run{string_of(each.getId()), status_from(each.getStatus())};
  };
  return {read_each(stored.getRuns(), run_from), string_of(stored.getNext())};
}

message encode(const settings_request& from) {
  draft<schema::SettingsRequest> to;
  to->setAction(raw(from.action));
  to->setFlow(as_text(from.flow));
  to->setRetention(from.retention.count());
  write(to->initEndpoint(), from.callee);
  return to.done();
}

settings_request decode(schema::SettingsRequest::Reader stored) {
  KJ_REQUIRE(stored.getAction() <= raw(settings_action::announce_color), "an action is unknown");
  return {settings_action{stored.getAction()}, string_of(stored.getFlow()),
          duration{stored.getRetention()}, endpoint_from(stored.getEndpoint())};
}

void write(schema::Settings::Builder to, const flow_settings& from) {
  to.setRetention(from.retention.count());
  write_each(to.initEndpoints(from.endpoints.size()), from.endpoints,
             [](auto stored, const endpoint& each) { write(stored, each); });
}

message encode(const flow_settings& from) {
  draft<schema::Settings> to;
  write(*to, from);
  return to.done();
}

flow_settings decode(schema::Settings::Reader stored) {
  return {duration{stored.getRetention()}, read_each(stored.getEndpoints(), endpoint_from)};
}

}  // namespace quipu::flow
