#include "tests/simulation/queue/queue_story.hpp"

#include <map>

#include "messages/submission.hpp"
#include "tests/simulation/checks/model.hpp"
#include "tests/simulation/checks/recovery.hpp"

namespace quipu::queues {

tuning roomy_tuning() {
  tuning tuned = simulation::brisk_tuning();
  tuned.segment_bytes = 4_MiB;
  return tuned;
}

queue_story::queue_story(const simulation::shape& cluster, const tuning& tuned)
    : story{cluster, tuned},
      user{new_client(n2, {.timeout = 25s, .patience = 5s, .roams = true})} {}

seqnum queue_story::push_all(std::vector<new_message> pushed) {
  return must<receipt>(
             [&](session& log, auto done) { push(log, "jobs", {std::move(pushed)}, done); })
      .seq;
}

void queue_story::push_numbers(std::size_t first, std::size_t count, duration delay) {
  std::vector<new_message> batch;
  for (std::size_t index = 0; index < count; ++index) {
    batch.push_back({std::to_string(first + index), "", delay});
    if (batch.size() == most_at_once || index + 1 == count) {
      push_all(std::exchange(batch, {}));
    }
  }
}

auto queue_story::take(const claim_request& request, const std::string& from) -> messages {
  return must<message_list>([&](session& log, auto done) { claim(log, from, request, done); })
      .messages;
}

std::vector<bool> queue_story::settle_all(settlement request, const messages& held) {
  for (const queued_message& each : held) {
    request.receipts.push_back(each.receipt);
  }
  return must<settled>([&](session& log, auto done) { settle(log, "jobs", request, done); })
      .accepted;
}

status queue_story::look(const std::string& at) {
  return must<status>([&](session& log, auto done) { describe(log, at, done); });
}

void queue_story::set(const settings& chosen) {
  must<receipt>([&](session& log, auto done) { configure(log, "jobs", chosen, {}, done); });
}

void queue_story::purge_all() {
  must<receipt>([](session& log, auto done) { purge(log, "jobs", {}, done); });
}

auto queue_story::listed() -> words {
  return must<name_list>([](session& log, auto done) { list(log, {}, done); }).names;
}

result<receipt> queue_story::commit(commit_parts parts) {
  return outcome_of<receipt>(*this, user, [&](session& log, auto done) {
    log.append({std::move(parts.records), std::move(parts.guards)}, log.now(), done);
  });
}

std::map<std::string, std::uint64_t> queue_story::tags_of(const std::string& book) {
  const simulation::model log{wire, wire.color_named("main")};
  std::map<std::string, std::set<seqnum>> live;
  for (const auto& [last, logged] : log.entries()) {
    for (std::size_t index = 0; logged.applied && index < logged.records.size(); ++index) {
      for (const std::string& tag : logged.records[index].tags) {
        live[logged.records[index].book + '/' + tag].insert(after(logged.first, index));
      }
    }
    if (logged.applied) {
      for (const auto each : trims_of(logged.entry)) {
        auto& left = live[fmt::format("{}/{}", view_of(each.getBook()), view_of(each.getTag()))];
        left.erase(left.begin(), left.lower_bound(seqnum{each.getBefore()}));
      }
    }
  }
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [name, records] : live) {
    if (name.starts_with(book + '/') && !records.empty()) {
      counts[name.substr(book.size() + 1)] = records.size();
    }
  }
  return counts;
}

boost::json::object queue_story::account() {
  const auto shown = steward().actors().at({steward().id, role_kind::queue})->inspect();
  return shown.at("colors").at("main").as_object();
}

void queue_story::change_steward() {
  simulation::node& old = steward();
  old.end(simulation::ending::power_cut);
  wait_for_term_without(old);
  old.start();
  simulation::demand_whole(*this);
}

void queue_story::restart_everything() {
  for (simulation::node& each : around.nodes) {
    each.end(simulation::ending::power_cut);
  }
  std::ranges::for_each(around.nodes, &simulation::node::start);
  simulation::demand_whole(*this);
}

queue_story::words data_in(const queue_story::messages& found) {
  queue_story::words data;
  data.reserve(found.size());
  for (const queued_message& each : found) {
    data.push_back(each.data);
  }
  return data;
}

}  // namespace quipu::queues
