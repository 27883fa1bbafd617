#include "actors/engine/reads.hpp"

#include <fmt/format.h>

#include "actors/index/judge.hpp"
#include "messages/failure.hpp"
#include "messages/limits.hpp"
#include "messages/spelling.hpp"
#include "messages/writer.hpp"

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

/// Its stream may name records that another stream owns, and has freed.
bool may_name_freed(const search& walk) {
  return walk.book == whole_color || is_library_book(walk.book);
}

/// Where a read goes on that has dealt with the records through `last`, or has found none.
std::optional<seqnum> next_after(const search& walk, seqnum last, bool may_be_more,
                                 seqnum searched_through) {
  if (!walk.reverse) {
    return may_be_more ? after(last)
                       : std::max(walk.from, after(std::min(walk.to, searched_through)));
  }
  if (last == no_seqnum) {
    return std::nullopt;
  }
  return may_be_more && before(last) > walk.trimmed ? before(last) : no_seqnum;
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
  const bool is_exact = asked.stride == 1 && !asked.query.getHeadsOnly();
  asked.at = stage::searching;
  asked.walk = {
      .book = view_of(asked.query.getBook()),
      .tag = view_of(asked.query.getTag()),
      .from = from,
      .to = seqnum{asked.query.getTo()},
      .reverse = asked.query.getReverse(),
      .limit = std::min<std::uint32_t>(asked.query.getLimit() * asked.stride, limits::page_records),
      .limit_bytes = is_exact ? limits::page_bytes : std::numeric_limits<std::size_t>::max()};
  asked.last_named = no_seqnum;
  asked.sifted = false;
  empty_page(asked);
}

void reads::empty_page(read& asked) {
  asked.runs_gathered = 0;
  asked.found = {asked.walk.book == whole_color, asked.query.getWithAux() ? &engine_.aux : nullptr};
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
  if (asked.query.isTags()) {
    return list_tags(asked, out);
  }
  if (asked.query.isRecall()) {
    return recall(asked);
  }
  return asked.at == stage::gathering ? gather(asked, out) : look_up(asked, out);
}

auto reads::list_tags(read& asked, outbox& out) -> step {
  if (delegate(asked, limits::page_bytes)) {
    const tag_query range{std::string{asked.walk.book},
                          std::string{view_of(asked.query.getPrefix())},
                          std::string{asked.walk.tag}, asked.query.getLimit()};
    out.send(out.local(role_kind::tables), engine_.index.tag_listing(raw(asked.id), range));
  }
  return std::nullopt;
}

auto reads::recall(read& asked) -> step {
  const auto row = engine_.index.row(row_key(row_kind::key, asked.walk.tag));
  if (!row) {
    awaiting_index_.push_back(asked.id);
    return std::nullopt;
  }
  const auto first = repeat_of(*row, asked.query.getRecall(), engine_.at.time);
  if (first && first->verdict == wire::Verdict::KEY_REUSED) {
    return reuse_of(asked.walk.tag);
  }
  draft<wire::Page> page;
  if (first && first->verdict == wire::Verdict::ACCEPTED) {
    write(page->initOutcome(), *first);
  }
  return page.done();
}

auto reads::look_up(read& asked, outbox& out) -> step {
  search& walk = asked.walk;
  if (!engine_.index.advance(walk)) {
    awaiting_index_.push_back(asked.id);
    return std::nullopt;
  }
  if (is_overtaken(walk, asked.query) && (asked.stride == 1 || asked.query.getHasFrom())) {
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
  if (!walk.found.empty()) {
    asked.last_named = walk.reverse ? walk.found.back().first : walk.found.back().last();
  }
  asked.at = stage::gathering;
  if (!asked.query.getHeadsOnly()) {
    return gather(asked, out);
  }
  for (const run& each : walk.found) {
    asked.found.add_heads(each, walk.reverse);
  }
  return finish(asked, out);
}

auto reads::use_aux(read& asked, outbox& out) -> step {
  if (asked.walk.found.empty()) {
    return error{error_code::absent, fmt::format("the book {} has no record {}",
                                                 in_quotes(asked.walk.book), raw(asked.walk.from))};
  }
  const run& record = asked.walk.found.front();
  if (asked.query.isSetAux() && asked.query.getCacheOnly()) {
    engine_.aux.cache(record, view_of(asked.query.getSetAux()));
    return buffer{};
  }
  if (asked.query.isSetAux()) {
    if (delegate(asked, asked.query.getSetAux().size() + least_delegated_bytes)) {
      engine_.aux.set(asked.id, record, view_of(asked.query.getSetAux()), out);
    }
  } else if (const buffer* cached = engine_.aux.cached(record)) {
    return *cached;
  } else if (asked.query.getCacheOnly()) {
    return aux_data::absence();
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
  const auto gathered = engine_.cache.gather(runs, asked.walk.reverse, asked.found);
  asked.runs_gathered = asked.walk.found.size() - runs.size();
  if (gathered == record_cache::gathered::all) {
    if (!may_name_freed(asked.walk) || asked.found.find_freed(engine_.index)) {
      return finish(asked, out);
    }
    if (hold_page(asked, {})) {
      awaiting_index_.push_back(asked.id);
    }
  } else if (needs_sifting(asked)) {
    return sift(asked, out);
  } else if (gathered == record_cache::gathered::thinned_out) {
    return try_later(asked, out.now);
  } else if (hold_page(asked, runs.front().batch_in(engine_.color))) {
    engine_.cache.fetch_ahead(runs, out);
  }
  return std::nullopt;
}

// Only a few reads wait with part of a page in hand. The others start over when their turn comes.
bool reads::hold_page(read& asked, const frame_key& needed) {
  if (fetching_.size() >= most_fetching) {
    empty_page(asked);
    awaiting_turn_.push_back(asked.id);
    return false;
  }
  asked.found.detach();
  fetching_.emplace(asked.id, needed);
  return true;
}

// What is freed after this has been asked makes a fetch fail, and then the search starts again.
bool reads::needs_sifting(read& asked) const {
  const auto may_be_freed = [&](const run& each) {
    return !each.owns && each.first <= engine_.index.last_trimmed();
  };
  asked.sifted = asked.sifted || !may_name_freed(asked.walk) ||
                 std::ranges::none_of(asked.walk.found, may_be_freed);
  return !asked.sifted;
}

// Without a record's head its owner is not known, and no node may have the head any more. That a
// fetch fails proves nothing, but the manifest does.
auto reads::sift(read& asked, outbox& out) -> step {
  empty_page(asked);
  const std::string_view runs = bytes_of(asked.walk.found);
  if (delegate(asked, runs.size() + least_delegated_bytes)) {
    draft<wire::Sift> request{runs.size()};
    request->setId(raw(asked.id));
    request->setRuns(as_data(runs));
    request->setReverse(asked.walk.reverse);
    out.send(out.local(role_kind::tables), request.done());
  }
  return std::nullopt;
}

auto reads::finish(read& asked, outbox& out) -> step {
  found_records& found = asked.found;
  seqnum last = found.full() ? found.last() : asked.last_named;
  bool may_be_more = asked.walk.full() || found.full();
  found.drop_freed();
  if (found.cut_to(asked.query.getLimit())) {
    last = found.last();
    may_be_more = true;
  }
  const auto next = next_after(asked.walk, last, may_be_more, asked.searched_through);
  if (!found.empty() || last == no_seqnum) {
    return page_stream::records{std::move(found), next};
  }
  // All that it found has been freed, and an empty page would say that there is no more.
  asked.stride = std::min<std::uint32_t>(asked.stride * 4, limits::page_records);
  asked.setbacks = 0;
  begin_search(asked, *next);
  awaiting_turn_.push_back(asked.id);
  out.wake_at(out.now);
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
