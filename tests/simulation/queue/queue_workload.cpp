#include "tests/simulation/queue/queue_workload.hpp"

namespace quipu::queues {

using namespace std::chrono_literals;

namespace {

constexpr const char* worked_queue = "jobs";
constexpr const char* effects_book = "effects";
/// Longer than any lease that a claim asks for.
constexpr duration extension = 400ms;

}  // namespace

queue_workload::queue_workload(simulation::trial& run, const simulation::plan& planned)
    : run_{run}, plan_{planned}, chance_{run.around.chance} {
  const auto nodes = run.around.installed();
  while (clients_.size() < planned.clients) {
    const duration patience = chance_.any_of<duration>({250ms, 1s});
    clients_.push_back(
        &run.new_client(*chance_.pick(nodes), {"main", planned.client_timeout, patience, true}));
  }
  patient_ = &run.new_client(*nodes.front(), {.timeout = 25s, .roams = true});
  const settings chosen{chance_.any_of({1U, 4U}), chance_.any_of({0U, 2U, 4U}),
                        chance_.any_of<duration>({0ms, 20ms}), 100ms};
  seen_.max_attempts = chosen.max_attempts;
  success_of<receipt>(run_, *patient_, [&](session& log, auto done) {
    configure(log, worked_queue, chosen, {}, done);
  });
}

void queue_workload::start() {
  if (!stopped_) {
    chance_.one_in(2) ? produce() : consume();
    run_.around.events.in(chance_.between(0us, plan_.request_gap), [this] { start(); });
  }
}

identity queue_workload::draw_identity() {
  return {chance_.one_in(4) ? std::to_string(chance_.roll()) : "", chance_.roll()};
}

void queue_workload::produce() {
  push_request request;
  std::vector<std::string> names;
  for (std::size_t count = chance_.between(1, 3); count > 0; --count) {
    const new_message each{fmt::format("m{}", seen_.pushes.size()),
                           chance_.any_of<std::string>({"", "", "a", "b", "c"}),
                           chance_.one_in(4) ? chance_.spread(1ms, 500ms) : 0us};
    seen_.pushes[each.data] = {each.key, each.delay};
    names.push_back(each.data);
    request.messages.push_back(each);
  }
  push(any_session(), worked_queue, request, [this, names](const result<receipt>& pushed) {
    for (std::size_t index = 0; pushed && index < names.size(); ++index) {
      seen_.pushes[names[index]].id = after(pushed->seq, index);
    }
  });
}

void queue_workload::consume() {
  const claim_request request{static_cast<std::uint32_t>(chance_.between(1, 5)),
                              chance_.spread(10ms, 300ms), chance_.any_of<duration>({0ms, 100ms}),
                              draw_identity()};
  claim(any_session(), worked_queue, request, [this, request](const result<message_list>& claimed) {
    if (!claimed) {
      return;
    }
    note_claim(*claimed, request.lease);
    for (const queued_message& each : claimed->messages) {
      // Often about when the lease runs out.
      const duration work = chance_.one_in(2) ? 0us : chance_.between(0us, 2 * request.lease);
      run_.around.events.in(work, [this, held = each.receipt] { handle(held); });
    }
  });
}

void queue_workload::note_claim(const message_list& claimed, duration span) {
  for (const queued_message& each : claimed.messages) {
    seen_.leases[each.id][each.receipt.lease] = {each.data, each.attempt, each.time,
                                                 each.lease_end - span, each.lease_end};
  }
}

queue_history::lease& queue_workload::lease_of(const lease_receipt& held) {
  return seen_.leases.at(held.id).at(held.lease);
}

void queue_workload::handle(const lease_receipt& held) {
  const std::uint64_t choice = chance_.below(8);
  if (choice < 3) {
    commit_with_effect(held);
  } else if (choice < 7) {
    settle_by(chance_.any_of({verb::ack, verb::ack, verb::extend, verb::reject}), held);
  }
}

void queue_workload::settle_by(verb how, const lease_receipt& held) {
  using enum queue_history::fate;
  if (how != verb::extend) {
    lease_of(held).fate = how == verb::ack ? maybe_acked : maybe_rejected;
  }
  const settlement request{how,
                           {held},
                           how == verb::extend ? std::optional{extension} : std::nullopt,
                           "",
                           draw_identity()};
  settle(any_session(), worked_queue, request, [this, how, held](const result<settled>& outcome) {
    queue_history::lease& lease = lease_of(held);
    if (!outcome) {
      return;
    }
    if (!outcome->accepted.front()) {
      lease.fate = none;
    } else if (how == verb::ack) {
      lease.fate = acked;
    } else if (how == verb::extend) {
      lease.end = lease.start + extension;
    }
  });
}

// The pause between pinning and committing lets the lease end in between.
void queue_workload::commit_with_effect(const lease_receipt& held) {
  add_ack(any_session(), worked_queue, held, [this, held](result<commit_parts> parts) {
    if (!parts) {
      return;
    }
    parts->records.push_back({effects_book, {}, lease_of(held).data});
    parts->records.push_back({effects_book, {}, held.text()});
    run_.around.events.in(chance_.spread(10us, 200ms), [this, parts] {
      any_session().append({parts->records, parts->guards}, run_.around.events.now(),
                           [](const result<receipt>&) {});
    });
  });
}

queue_history queue_workload::drain() {
  stopped_ = true;
  run_.around.events.run_for(1s);
  run_.wait_until([&] { return !run_.clients_busy(); }, "the consumers to finish");
  finish_all();
  read_ends();
  return seen_;
}

void queue_workload::finish_all() {
  const instant deadline = run_.around.events.now() + simulation::trial::patience;
  const auto depth = [&] {
    return success_of<status>(run_, *patient_,
                              [](session& log, auto done) { describe(log, worked_queue, done); })
        .depth();
  };
  while (depth() != 0) {
    simulation::demand(run_.around.events.now() < deadline, simulation::promise::progress,
                       "the queue does not drain");
    const claim_request request{100, 5s, 200ms, draw_identity()};
    const auto claimed = success_of<message_list>(
        run_, *patient_, [&](session& log, auto done) { claim(log, worked_queue, request, done); });
    note_claim(claimed, request.lease);
    for (const queued_message& each : claimed.messages) {
      settle_by(verb::ack, each.receipt);
    }
    run_.wait_until([&] { return !run_.clients_busy(); }, "the acknowledgements");
  }
}

// The log says which transactions were committed, whatever their clients heard.
void queue_workload::read_ends() {
  const auto dead = success_of<message_list>(run_, *patient_, [](session& log, auto done) {
    peek(log, dead_letter_queue({}, worked_queue), most_at_once, done);
  });
  for (const queued_message& each : dead.messages) {
    seen_.dead.push_back(each.data);
  }
  const auto effects = success_of<page>(run_, *patient_, [](session& log, auto done) {
    log.read({.book = effects_book, .limit = limits::page_records}, log.now(), done);
  });
  for (std::size_t index = 0; index < effects.records.size(); index += 2) {
    seen_.effects.push_back(effects.records[index].data);
    lease_of(lease_receipt::parse(effects.records.at(index + 1).data).value()).fate =
        queue_history::fate::acked;
  }
}

}  // namespace quipu::queues
