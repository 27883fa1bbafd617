#include "tests/simulation/checks/checker.hpp"
#include "tests/simulation/checks/operation_text.hpp"

namespace quipu::simulation {
namespace {

bool is_same(const record& given, const record* logged) {
  return given.seq == logged->seq && given.time == logged->time && given.tags == logged->tags &&
         given.data == logged->data;
}

/// The stream's records in [low, high], whether or not they were trimmed.
std::span<const record* const> between(const model& log, const query& asked, seqnum low,
                                       seqnum high) {
  const auto& all = log.records_of(asked.book, asked.tag);
  const auto first = std::ranges::lower_bound(all, low, {}, &record::seq);
  return {first, std::max(first, std::ranges::upper_bound(all, high, {}, &record::seq))};
}

bool is_full(const page& given, const query& asked) {
  std::size_t bytes = 0;
  for (const record& each : given.records) {
    bytes += each.data.size();
  }
  return given.records.size() == asked.limit || bytes >= limits::page_bytes / 2;
}

template <class Records>
bool is_page_of(const page& given, const query& asked, Records first, std::size_t count) {
  const std::size_t size = given.records.size();
  return size <= std::min<std::size_t>(count, asked.limit) &&
         (size == count || is_full(given, asked)) &&
         std::equal(given.records.begin(), given.records.end(), first, is_same);
}

// Neither the page nor going on from its `next` may skip a record unannounced.
bool fits_forward(const page& given, const query& asked, const model& log, seqnum position) {
  const seqnum trimmed = log.trimmed(asked.book, asked.tag, position);
  const seqnum from = asked.from.value_or(after(trimmed));
  const seqnum to = asked.to.value_or(max_seqnum);
  const auto live = between(log, asked, from, std::min(to, position));
  const seqnum rest = given.records.empty() ? from : after(given.records.back().seq);
  return (live.empty() || live.front()->seq > trimmed) &&
         is_page_of(given, asked, live.begin(), live.size()) && given.next &&
         (given.records.empty() || *given.next >= rest) &&
         between(log, asked, rest, std::min(to, before(*given.next))).empty();
}

bool fits_reverse(const page& given, const query& asked, const model& log, seqnum position) {
  const seqnum low =
      std::max(asked.to.value_or(no_seqnum), after(log.trimmed(asked.book, asked.tag, position)));
  const auto live = between(log, asked, low, std::min(asked.from.value_or(max_seqnum), position));
  if (!is_page_of(given, asked, live.rbegin(), live.size())) {
    return false;
  }
  return given.records.empty() ||
         (given.next && *given.next < given.records.back().seq &&
          between(log, asked, std::max(low, after(*given.next)), before(given.records.back().seq))
              .empty());
}

bool fits(const operation& done, const query& asked, const model& log, seqnum position) {
  if (const error* why = done.failure()) {
    // A read that waits has a start from then on, even if it was given none.
    const seqnum start = asked.from.value_or(asked.wait > duration{} ? no_seqnum : max_seqnum);
    const seqnum trimmed = log.trimmed(asked.book, asked.tag, position);
    return why->code == error_code::trimmed && trimmed != no_seqnum && start <= trimmed;
  }
  return (asked.reverse ? fits_reverse : fits_forward)(std::get<page>(done.reply), asked, log,
                                                       position);
}

bool fits(const operation& done, const aux_request& asked, const model& log, seqnum position) {
  if (asked.value && done.failure() != nullptr &&
      done.failure()->code == error_code::outcome_unknown) {
    return true;
  }
  const bool is_trimmed = asked.seq <= log.trimmed(asked.book, "", position);
  const bool exists =
      !is_trimmed && !between(log, {asked.book}, asked.seq, std::min(asked.seq, position)).empty();
  if (const error* why = done.failure()) {
    return why->code == error_code::trimmed
               ? is_trimmed
               : why->code == error_code::absent && (!exists || !asked.value);
  }
  return exists;
}

bool fits(const operation& done, const book_query& asked, const model& log, seqnum position) {
  auto books = log.books(position);
  std::erase_if(books, [&](const book_info& each) { return each.name <= asked.after; });
  const bool more = books.size() > asked.limit;
  books.resize(std::min<std::size_t>(books.size(), asked.limit));
  const auto* given = std::get_if<book_list>(&done.reply);
  return given != nullptr && given->more == more &&
         std::ranges::equal(given->books, books, [](const book_info& one, const book_info& logged) {
           return one.name == logged.name &&
                  (one.last == logged.last || logged.last == no_seqnum) &&
                  one.max_age == logged.max_age && one.max_bytes == logged.max_bytes;
         });
}

seqnum lowest_position(const operation& done, const consistency& level) {
  if (const auto* bound = std::get_if<ticket>(&level)) {
    return done.by->position_in(*bound);
  }
  return std::holds_alternative<latest>(level) ? done.floor : no_seqnum;
}

template <class Request>
void check_read(const operation& done, const Request& asked, const model& log) {
  const error* why = done.failure();
  if (why != nullptr &&
      (why->code == error_code::unavailable || why->code == error_code::overloaded)) {
    return;
  }
  const seqnum low = lowest_position(done, asked.consistency);
  const seqnum high = why != nullptr ? max_seqnum : done.position;
  bool fitted = fits(done, asked, log, low);
  for (auto next = log.entries().upper_bound(low);
       !fitted && next != log.entries().end() && next->first <= high &&
       next->second.cut->proposed <= done.ended;
       ++next) {
    fitted = fits(done, asked, log, next->first);
  }
  demand_of(done, fitted && low <= high, promise::linearizable,
            "a read fits no position that its level allows");
}

void check_read(const operation& /*done*/, const entry& /*asked*/, const model& /*log*/) {}

void check_aux_value(const operation& done, const history& told) {
  const auto* given = std::get_if<aux_value>(&done.reply);
  if (given == nullptr || std::get<aux_request>(done.request).value) {
    return;
  }
  const auto has_set_it = [&](const operation& other) {
    const auto* set = std::get_if<aux_request>(&other.request);
    return set != nullptr && set->seq == std::get<aux_request>(done.request).seq &&
           set->value == given->data;
  };
  demand_of(done, std::ranges::any_of(told.operations(), has_set_it), promise::durable,
            "nobody set this auxiliary value");
}

}  // namespace

void check_reads(const history& told, const model& log) {
  for (const operation& done : told.operations()) {
    if (done.answered()) {
      std::visit([&](const auto& asked) { check_read(done, asked, log); }, done.request);
      check_aux_value(done, told);
    }
  }
}

}  // namespace quipu::simulation
