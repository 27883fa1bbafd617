#include "actors/engine/reads.hpp"

#include <fmt/format.h>

#include "messages/failure.hpp"
#include "messages/limits.hpp"
#include "messages/spelling.hpp"

// The way of one read, from its query to its page. read_queues.cpp has the waiting in between.

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr std::size_t most_open = 262144;
constexpr std::size_t least_delegated_bytes = 4_KiB;
constexpr std::uint8_t most_setbacks = 30;
constexpr duration setback_pause = 100ms;

/// A read that goes on from `from` would miss a record.
bool is_overtaken(const search& walk, wire::Query::Reader query) {
  const bool has_start = query.getHasFrom() || (!walk.reverse && walk.from != no_seqnum);
  const bool is_finished = walk.reverse && walk.from == no_seqnum;
  return has_start && !is_finished && walk.trimmed != no_seqnum && walk.from <= walk.trimmed;
}

std::optional<seqnum> next_after(const search& walk, const found_records& found,
                                 seqnum searched_through) {
  const bool may_be_more = !found.empty() && (walk.full() || found.full());
  if (!walk.reverse) {
    return may_be_more ? after(found.last())
                       : std::max(walk.from, after(std::min(walk.to, searched_through)));
  }
  if (found.empty()) {
    return std::nullopt;
  }
  return may_be_more && before(found.last()) > walk.trimmed ? before(found.last()) : no_seqnum;
}

}  // namespace

void reads::add(const envelope& queries, outbox& out) {
  page_stream& stream = clients_[queries.from];
  const auto list = queries.body.as<wire::Queries>().getQueries();
  if (stream.open.size() + list.size() > limits::open_queries || open_.size() > most_open) {
    out.send(queries.from,
             reset_for({error_code::overloaded, "too many reads are waiting: slow down"}));
    return;
  }
  for (const auto query : list) {
    next_id_ = after(next_id_);
    read asked{.id = next_id_,
               .client = queries.from,
               .request = queries.body,
               .query = query,
               .wait_until = out.now + std::chrono::milliseconds{query.getWaitMillis()}};
    if (auto page = admit(asked, out)) {
      stream.add(query.getId(), std::move(*page));
    } else {
      stream.open.insert(next_id_);
      open_.emplace(next_id_, std::move(asked));
    }
  }
  unflushed_.insert(queries.from);
  engine_.metrics.reads.Increment(list.size());
}

auto reads::admit(read& asked, outbox& out) -> step {
  const auto query = asked.query;
  const seqnum open_end = query.getReverse() ? max_seqnum : no_seqnum;
  begin_search(asked, query.getHasFrom() ? seqnum{query.getFrom()} : open_end);
  const bool by_ticket = query.getLevel() == wire::Level::TICKET;
  if (query.getLevel() == wire::Level::STALE ||
      (by_ticket && seqnum{query.getPosition()} <= engine_.at.position())) {
    return advance(asked, out);
  }
  // A Ticket is checked against the tail as well, since one from the future would wait for ever.
  asked.at = stage::admitting;
  engine_.tail.join(asked.id);
  if (by_ticket) {
    awaiting_position_.emplace(seqnum{query.getPosition()}, asked.id);
  }
  return std::nullopt;
}

void reads::begin_search(read& asked, seqnum from) {
  asked.at = stage::searching;
  asked.walk = {.book = view_of(asked.query.getBook()),
                .tag = view_of(asked.query.getTag()),
                .from = from,
                .to = seqnum{asked.query.getTo()},
                .reverse = asked.query.getReverse(),
                .limit = asked.query.getLimit(),
                .limit_bytes = limits::page_bytes};
  asked.runs_gathered = 0;
  asked.found = {};
}

auto reads::advance(read& asked, outbox& out) -> step {
  if (page_stream& stream = clients_.at(asked.client);
      !stream.has_credit() && !fetching_.contains(asked.id)) {
    stream.blocked.push_back(asked.id);
    return std::nullopt;
  }
  if (asked.query.isBooks()) {
    if (delegate(asked, limits::page_bytes)) {
      unlisted_.push_back(asked.id);
    }
    return std::nullopt;
  }
  return asked.at == stage::gathering ? gather(asked, out) : look_up(asked, out);
}

auto reads::look_up(read& asked, outbox& out) -> step {
  search& walk = asked.walk;
  if (!engine_.index.advance(walk)) {
    awaiting_index_.push_back(asked.id);
    return std::nullopt;
  }
  if (is_overtaken(walk, asked.query)) {
    return error{error_code::trimmed,
                 fmt::format("records of {} through {} have been trimmed: read from a later one",
                             in_quotes(walk.book), raw(*walk.trimmed))};
  }
  if (!asked.query.isRecords()) {
    return use_aux(asked, out);
  }
  asked.searched_through = engine_.at.position();
  if (walk.found.empty() && out.now < asked.wait_until && walk.to > asked.searched_through) {
    watch(asked);
    return std::nullopt;
  }
  asked.at = stage::gathering;
  return gather(asked, out);
}

auto reads::use_aux(read& asked, outbox& out) -> step {
  if (asked.walk.found.empty()) {
    return error{error_code::absent, fmt::format("the book {} has no record {}",
                                                 in_quotes(asked.walk.book), raw(asked.walk.from))};
  }
  const run& record = asked.walk.found.front();
  if (asked.query.isSetAux()) {
    if (delegate(asked, asked.query.getSetAux().size() + least_delegated_bytes)) {
      engine_.aux.set(asked.id, record, view_of(asked.query.getSetAux()), out);
    }
  } else if (const buffer* cached = engine_.aux.cached(record)) {
    return *cached;
  } else if (delegate(asked, limits::record_bytes / 4)) {
    engine_.aux.get(asked.id, record, out);
  }
  return std::nullopt;
}

// What other actors send or are sent for a read is outside its client's credit, so it has a budget.
bool reads::delegate(read& asked, std::size_t bytes) {
  if (delegated_bytes_ >= most_delegated_bytes) {
    awaiting_budget_.push_back(asked.id);
    return false;
  }
  asked.at = stage::delegated;
  asked.delegated_bytes = bytes;
  delegated_bytes_ += bytes;
  return true;
}

auto reads::gather(read& asked, outbox& out) -> step {
  auto runs = std::span<const run>{asked.walk.found}.subspan(asked.runs_gathered);
  fetching_.erase(asked.id);
  const bool may_fetch = fetching_.size() < most_fetching;
  const auto gathered = engine_.cache.gather(runs, asked.walk.reverse, asked.found);
  asked.runs_gathered = asked.walk.found.size() - runs.size();
  if (gathered == record_cache::gathered::all) {
    const auto next = next_after(asked.walk, asked.found, asked.searched_through);
    return page_stream::records{std::move(asked.found), next};
  }
  if (gathered == record_cache::gathered::thinned_out) {
    return try_later(asked, out.now);
  }
  if (may_fetch) {
    asked.found.detach();
    fetching_.emplace(asked.id, runs.front().batch_in(engine_.color));
    engine_.cache.fetch_ahead(runs, out);
  } else {
    asked.runs_gathered = 0;
    asked.found = {};
    awaiting_turn_.push_back(asked.id);
  }
  return std::nullopt;
}

// The bytes may have been dropped after a trim that this engine is about to apply.
auto reads::try_later(read& asked, instant now) -> step {
  if (++asked.setbacks > most_setbacks) {
    return error{error_code::unavailable,
                 fmt::format("no node that can be reached has a good copy of record {}: start the "
                             "nodes that are down",
                             raw(asked.walk.found.at(asked.runs_gathered).first))};
  }
  begin_search(asked, asked.walk.from);
  asked.alarm = now + setback_pause;
  alarms_.emplace(asked.alarm, asked.id);
  return std::nullopt;
}

}  // namespace quipu
