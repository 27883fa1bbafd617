#include "tests/simulation/swarm/workload.hpp"

namespace quipu::simulation {

workload::workload(trial& run, const plan& planned, const std::string& color)
    : run_{run}, plan_{planned}, chance_{run.around.chance}, history_{run.history_of(color)} {
  const auto nodes = run.around.installed();
  while (clients_.size() < plan_.clients) {
    const client::habits usual{color, plan_.client_timeout, chance_.any_of<duration>({250ms, 1s}),
                               true};
    clients_.push_back(&run.new_client(*chance_.pick(nodes), usual));
  }
}

void workload::start() {
  if (!stopped_) {
    burst();
    run_.around.events.in(chance_.between(0us, 2 * plan_.request_gap), [this] { start(); });
  }
}

void workload::burst() {
  client& by = any_client();
  for (std::size_t count = chance_.between(1, 3); count > 0; --count) {
    const duration delay = chance_.one_in(2) ? 0us : chance_.spread(10us, 2ms);
    run_.around.events.in(delay, [this, &by] { issue(by, chance_.below(2)); });
  }
}

// A request made the moment that another is answered is the hardest test of real-time order.
void workload::issue(client& by, std::size_t follow_ups) {
  if (stopped_) {
    return;
  }
  run_.submit(by, draw_request(), [this, follow_ups](const operation& done) {
    learn(done);
    if (follow_ups > 0) {
      issue(any_client(), follow_ups - 1);
    }
  });
}

operation::any_request workload::draw_request() {
  const std::string& book = chance_.pick(plan_.books);
  switch (chance_.pick(plan_.requests)) {
  case request_kind::append:
    return draw_append();
  case request_kind::guarded_append:
    return draw_guarded();
  case request_kind::keyed_append:
    return draw_keyed();
  case request_kind::hurried_append:
    return entry{draw_append().action, {}, run_.around.true_time() + chance_.spread(100us, 100ms)};
  case request_kind::trim:
    return entry{trim{book, draw_tag_or_none(), draw_seqnum()}};
  case request_kind::deletion:
    return entry{book_deletion{book}};
  case request_kind::retention:
    return entry{retention{book, chance_.any_of<duration>({0ms, 0ms, 100ms, 1h}),
                           chance_.below(3) * plan_.record_bytes * 2}};
  case request_kind::read:
    return draw_query();
  case request_kind::waiting_read:
    return draw_waiting_query();
  case request_kind::aux:
    return draw_aux();
  default:
    return book_query{chance_.one_in(3) ? book : "", chance_.any_of({1U, 2U, 100U}), draw_level()};
  }
}

entry workload::draw_append() {
  std::vector<new_record> records(chance_.any_of({1, 1, 1, 2, 5}));
  for (new_record& each : records) {
    each.book = chance_.pick(plan_.books);
    std::ranges::copy_if(plan_.tags, std::back_inserter(each.tags),
                         [&](const auto&) { return chance_.one_in(2); });
    each.data = payload(run_.new_record_id(), chance_.below(plan_.record_bytes));
  }
  return {std::move(records)};
}

entry workload::draw_guarded() {
  entry drawn = draw_append();
  for (std::size_t count = chance_.between(1, 2); count > 0; --count) {
    const std::string& book = chance_.pick(plan_.books);
    const std::string tag = draw_tag_or_none();
    drawn.guards.push_back({book, tag, chance_.one_in(8) ? no_seqnum : tails_[{book, tag}]});
  }
  return drawn;
}

entry workload::draw_keyed() {
  if (!keyed_.empty() && chance_.one_in(2)) {
    return chance_.one_in(2) ? keyed_.back() : chance_.pick(keyed_);
  }
  entry drawn = chance_.one_in(4) ? draw_guarded() : draw_append();
  drawn.idempotency_key = fmt::format("k{}", chance_.one_in(6) ? 0 : keyed_.size());
  return keyed_.emplace_back(std::move(drawn));
}

query workload::draw_query() {
  query drawn{.book = chance_.pick(plan_.books),
              .tag = draw_tag_or_none(),
              .reverse = chance_.one_in(2),
              .limit = chance_.any_of({1U, 3U, 100U}),
              .consistency = draw_level()};
  drawn.from = chance_.one_in(3) ? std::optional{draw_seqnum()} : std::nullopt;
  drawn.to = chance_.one_in(5) ? std::optional{draw_seqnum()} : std::nullopt;
  if (drawn.from && drawn.to && (*drawn.from < *drawn.to) == drawn.reverse) {
    std::swap(drawn.from, drawn.to);
  }
  return drawn;
}

query workload::draw_waiting_query() {
  query drawn = draw_query();
  drawn.from =
      chance_.one_in(6) ? std::nullopt : std::optional{after(tails_[{drawn.book, drawn.tag}])};
  drawn.to.reset();
  drawn.reverse = false;
  drawn.wait = chance_.spread(2ms, 200ms);
  return drawn;
}

aux_request workload::draw_aux() {
  const auto& [book, seq] =
      written_[chance_.below(std::min<std::size_t>(written_.size(), chance_.any_of({3, 1000})))];
  const std::string value = fmt::format("aux {}", raw(run_.new_record_id()));
  return {book, seq, chance_.one_in(2) ? std::optional{value} : std::nullopt, draw_level()};
}

consistency workload::draw_level() {
  return chance_.any_of<consistency>({latest{}, latest{}, history_.last_ticket(), stale{}});
}

seqnum workload::draw_seqnum() {
  const seqnum written = chance_.one_in(3) ? written_.back().second : chance_.pick(written_).second;
  return after(written, chance_.below(2));
}

std::string workload::draw_tag_or_none() {
  return chance_.one_in(2) ? "" : chance_.pick(plan_.tags);
}

void workload::learn(const operation& done) {
  const auto* given = std::get_if<receipt>(&done.reply);
  const auto* records =
      given == nullptr
          ? nullptr
          : std::get_if<std::vector<new_record>>(&std::get<entry>(done.request).action);
  for (std::size_t index = 0; records != nullptr && index < records->size(); ++index) {
    const new_record& each = (*records)[index];
    const seqnum seq = after(given->seq, index);
    written_.emplace_back(each.book, seq);
    tails_[{each.book, ""}] = seq;
    for (const std::string& tag : each.tags) {
      tails_[{each.book, tag}] = seq;
    }
  }
}

}  // namespace quipu::simulation
