#include "messages/open_queries.hpp"

#include "messages/failure.hpp"
#include "messages/limits.hpp"

namespace quipu {
namespace {

/// Small enough that the engine works on one message while the client is still writing the next.
constexpr std::size_t queries_bytes = 8_KiB;

struct outgoing {
  std::uint64_t id;
  const open_queries::request* asked;
  seqnum position;
};

void write_kind(wire::Query::Builder to, const open_queries::request& asked) {
  if (asked.aux_to_set) {
    to.setSetAux(as_data(*asked.aux_to_set));
  } else if (std::holds_alternative<callback<aux_value>>(asked.done)) {
    to.setGetAux();
  } else if (std::holds_alternative<callback<book_list>>(asked.done)) {
    to.setBooks();
  } else if (std::holds_alternative<callback<tag_list>>(asked.done)) {
    to.setTags();
  } else if (std::holds_alternative<callback<std::optional<receipt>>>(asked.done)) {
    to.setRecall(asked.fingerprint);
  }
  if (!asked.prefix.empty()) {
    to.setPrefix(as_text(asked.prefix));
  }
  to.setCacheOnly(asked.cache_only);
}

void write_query(wire::Query::Builder to, const outgoing& from, instant now) {
  const query& range = from.asked->range;
  const auto wait = std::max(from.asked->wait_until - now, duration::zero());
  to.setId(from.id);
  to.setLevel(static_cast<wire::Level>(range.consistency.index()));
  to.setPosition(raw(from.position));
  to.setBook(as_text(range.book));
  to.setTag(as_text(range.tag));
  to.setHasFrom(range.from.has_value());
  to.setFrom(raw(range.from.value_or(no_seqnum)));
  to.setTo(raw(range.to.value_or(range.reverse ? no_seqnum : max_seqnum)));
  to.setReverse(range.reverse);
  to.setLimit(range.limit);
  to.setHeadsOnly(range.heads_only);
  to.setWithAux(range.with_aux);
  to.setWaitMillis(
      std::chrono::ceil<std::chrono::milliseconds>(std::min(wait, range.wait)).count());
  write_kind(to, *from.asked);
}

message queries_of(const std::vector<outgoing>& packed, std::size_t bytes, instant now) {
  draft<wire::Queries> queries{bytes};
  auto stored = queries->initQueries(packed.size());
  for (capnp::uint index = 0; index < stored.size(); ++index) {
    write_query(stored[index], packed[index], now);
  }
  return queries.done();
}

void answer(const callback<page>& done, wire::Page::Reader stored, const ticket& position) {
  page found{.ticket = position};
  found.records.reserve(stored.getRecords().size());
  for (const auto each : stored.getRecords()) {
    record& copy = found.records.emplace_back(seqnum{each.getSeq()}, log_time_at(each.getTime()));
    copy.data = view_of(each.getData());
    copy.size = each.getSize();
    if (each.hasAux()) {
      copy.aux = view_of(each.getAux());
    }
    if (each.hasBook()) {
      copy.book = view_of(each.getBook());
    }
    for (const auto tag : each.getTags()) {
      copy.tags.emplace_back(view_of(tag));
    }
  }
  if (stored.getHasNext()) {
    found.next = seqnum{stored.getNext()};
  }
  done(std::move(found));
}

void answer(const callback<aux_value>& done, wire::Page::Reader stored, const ticket& position) {
  done(aux_value{std::string{view_of(stored.getAux())}, position});
}

void answer(const callback<book_list>& done, wire::Page::Reader stored, const ticket& position) {
  book_list found{.more = stored.getHasNext(), .ticket = position};
  for (const auto each : stored.getBooks()) {
    found.books.push_back({each.getName(), seqnum{each.getLast()},
                           duration{each.getRetention().getMaxAge()},
                           each.getRetention().getMaxBytes()});
  }
  done(std::move(found));
}

void answer(const callback<tag_list>& done, wire::Page::Reader stored, const ticket& position) {
  const auto tag_from = [](wire::Tag::Reader each) {
    return tag_info{std::string{view_of(each.getName())}, seqnum{each.getFirst()},
                    log_time_at(each.getFirstTime()),     seqnum{each.getLast()},
                    log_time_at(each.getLastTime()),      each.getCount()};
  };
  done(tag_list{read_each(stored.getTags(), tag_from), stored.getHasNext(), position});
}

void answer(const callback<std::optional<receipt>>& done, wire::Page::Reader stored,
            const ticket& position) {
  const auto outcome = stored.getOutcome();
  const receipt first{seqnum{outcome.getSeq()}, log_time_at(outcome.getTime()), position, true};
  done(stored.hasOutcome() ? std::optional{first} : std::nullopt);
}

}  // namespace

void open_queries::request::refuse(const error& why) const {
  std::visit([&](const auto& tell) { tell(fail(why)); }, done);
}

void open_queries::add(request asked) {
  const std::uint64_t id = next_id_++;
  open_.emplace_hint(open_.end(), id, std::move(asked));
  if (open_.size() > limits::open_queries) {
    refuse(id, {error_code::overloaded, "too many reads are waiting: slow down, and try again"});
  }
}

void open_queries::take_output(cluster_id cluster, color_id color, instant now,
                               std::vector<message>& output) {
  std::vector<std::pair<std::uint64_t, error>> refused;
  std::vector<outgoing> packed;
  std::size_t bytes = 0;
  for (auto each = open_.lower_bound(first_unsent_); each != open_.end(); ++each) {
    const request& asked = each->second;
    const auto position = bound_of(asked.range.consistency, cluster, color);
    if (!position) {
      refused.emplace_back(each->first, position.error());
      continue;
    }
    packed.push_back({each->first, &asked, *position});
    bytes += 112 + asked.range.book.size() + asked.range.tag.size() + asked.prefix.size() +
             (asked.aux_to_set ? asked.aux_to_set->size() : 0);
    if (bytes >= queries_bytes) {
      output.push_back(queries_of(std::exchange(packed, {}), std::exchange(bytes, 0), now));
    }
  }
  if (!packed.empty()) {
    output.push_back(queries_of(packed, bytes, now));
  }
  first_unsent_ = first_never_sent_ = next_id_;
  for (const auto& [id, why] : refused) {
    refuse(id, why);
  }
}

void open_queries::receive(wire::Pages::Reader reply, const ticket& position) {
  for (const auto stored : reply.getPages()) {
    if (stored.isFailure()) {
      refuse(stored.getId(), error_from(stored.getFailure()));
    } else if (const auto asked = open_.extract(stored.getId())) {
      std::visit([&](const auto& done) { answer(done, stored, position); }, asked.mapped().done);
    }
  }
}

void open_queries::expire(instant now, const error& why) {
  std::vector<std::uint64_t> late;
  for (const auto& [id, asked] : open_) {
    if (asked.deadline <= now) {
      late.push_back(id);
    }
  }
  for (const std::uint64_t id : late) {
    give_up(id, why);
  }
}

void open_queries::give_up_sent(const error& why) {
  while (!open_.empty() && open_.begin()->first < first_never_sent_) {
    give_up(open_.begin()->first, why);
  }
}

void open_queries::give_up(std::uint64_t id, const error& why) {
  const auto asked = open_.find(id);
  const bool may_have_written =
      asked != open_.end() && asked->second.aux_to_set && id < first_never_sent_;
  refuse(id, may_have_written ? unknown_after(why) : why);
}

void open_queries::refuse(std::uint64_t id, const error& why) {
  if (const auto asked = open_.extract(id)) {
    asked.mapped().refuse(why);
  }
}

}  // namespace quipu
