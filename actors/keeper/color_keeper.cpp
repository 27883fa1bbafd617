#include "actors/keeper/color_keeper.hpp"

namespace quipu {

color_keeper::color_keeper(journal& frames, request_ids& ids, courier& fetcher, color_duties duties)
    : journal_{frames},
      ids_{ids},
      duties_{std::move(duties)},
      holdings_{duties_.color},
      repair_{frames, ids, fetcher} {
  schedule_.request(walk_cause::deaths, {});
}

void color_keeper::set_duties(color_duties duties) {
  if (duties.deaths != duties_.deaths) {
    schedule_.request(walk_cause::deaths, {});
  }
  if (duties.floor && duties.floor != duties_.floor) {
    schedule_.request(walk_cause::floor, {duties_.floor ? duties_.floor->term : term_id{0}});
  }
  if (duties.indexed_term != duties_.indexed_term && duties.indexed_term > holdings_.through()) {
    schedule_.request(walk_cause::indexed, {after(holdings_.through()), duties.indexed_term});
  }
  duties_ = std::move(duties);
}

void color_keeper::receive(const envelope& mail) {
  if (walk_) {
    walk_->receive(mail);
  }
  repair_.receive(mail);
}

void color_keeper::step(walk_budget& budget, outbox& out) {
  if (const auto repaired = repair_.step(duties_, holdings_, out)) {
    recheck(repaired->term);
  }
  if (budget.allows(out.now)) {
    if (!walk_) {
      begin_walk(budget, out);
    }
    if (walk_) {
      continue_walk(budget, out);
    }
  }
  holdings_.report(out);
}

boost::json::object color_keeper::inspect() const {
  return {{"color", raw(duties_.color)},
          {"through_term", raw(holdings_.through())},
          {"lacking_lanes", holdings_.lacking_lanes()},
          {"walks", walks_},
          {"walking", walk_.has_value()}};
}

void color_keeper::begin_walk(walk_budget& budget, outbox& out) {
  if (const auto due = schedule_.take_due(out)) {
    walk_.emplace(journal_, ids_, duties_.color, due->terms);
    budget.spend({}, out.now);
    cause_ = due->cause;
    expected_term_ = duties_.indexed_term;
  }
}

void color_keeper::continue_walk(walk_budget& budget, outbox& out) {
  if (!walk_->step(duties_, budget, out)) {
    schedule_.retry(walk_->terms(), out.now);
    out.wake_at(out.now);
    walk_.reset();
  } else if (walk_->done()) {
    finish_walk(out);
    walk_.reset();
  }
}

void color_keeper::finish_walk(outbox& out) {
  const walk_findings& found = walk_->findings();
  const term_range& terms = walk_->terms();
  const term_id expected = std::min(terms.last, expected_term_);
  const term_id judged = std::min(expected, found.indexed_term);
  holdings_.update({terms.first, judged}, found.lanes);
  schedule_.finished(cause_, found.items, out.now);
  ++walks_;
  // Nothing tells the keeper when an index catches up, so it has to look again.
  const bool short_of_terms = judged < expected && terms.first <= expected;
  if (short_of_terms || found.unfinished) {
    schedule_.retry(terms, out.now);
  }
}

}  // namespace quipu
