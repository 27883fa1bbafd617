#include "actors/store/known_store.hpp"

#include <fmt/format.h>

#include "messages/spelling.hpp"
#include "messages/store/chaining.hpp"

namespace quipu::stores {

known_store::known_store(grounds& shared, std::string own_name)
    : around{shared},
      name{std::move(own_name)},
      book{book_of(name)},
      cache_prefix_{fmt::format("{}/{}/", raw(shared.color), name)} {}

void known_store::refresh(callback<void> done) {
  const seqnum position = around.position();
  if (fresh_through_ >= position) {
    done({});
  } else if (refreshing_.empty()) {
    refreshing_.push_back(std::move(done));
    start_refresh();
  } else {
    (refreshing_through_ >= position ? refreshing_ : next_).push_back(std::move(done));
  }
}

void known_store::start_refresh() {
  refreshing_through_ = around.position();
  around.last_head(book, {}, max_seqnum, [self = shared_from_this()](const result<record>& last) {
    if (last && last->seq != self->tail_) {
      self->read_charter(max_seqnum, no_seqnum, last->seq);
    } else {
      self->end_refresh(last.map([](const record&) {}));
    }
  });
}

void known_store::read_charter(seqnum from, seqnum tag_tail, seqnum book_tail) {
  const query range{.book = book,
                    .tag = std::string{charter_tag},
                    .from = from,
                    .reverse = true,
                    .limit = tag_tail == no_seqnum ? 1U : 64U};
  around.read(
      range, [self = shared_from_this(), tag_tail, book_tail](const result<page>& found) mutable {
        if (!found) {
          return self->end_refresh(fail(found.error()));
        }
        std::optional<store_info> sound;
        for (auto each = found->records.begin(); !sound && each != found->records.end(); ++each) {
          tag_tail = std::max(tag_tail, each->seq);
          sound = charter_in(*each);
        }
        if (!sound && found->next > no_seqnum) {
          return self->read_charter(*found->next, tag_tail, book_tail);
        }
        self->info_ = sound.value_or(store_info{});
        self->charter_ = std::exchange(self->info_.seq, tag_tail);
        self->tail_ = book_tail;
        self->end_refresh({});
      });
}

void known_store::end_refresh(const result<>& outcome) {
  if (outcome) {
    fresh_through_ = refreshing_through_;
  }
  const auto ended = std::exchange(refreshing_, std::exchange(next_, {}));
  if (!refreshing_.empty()) {
    start_refresh();
  }
  for (const auto& each : ended) {
    each(outcome);
  }
}

void known_store::confirm(seqnum snapshot, callback<void> done) {
  refresh(or_fail<void>(std::move(done), [self = shared_from_this(), snapshot](auto confirmed) {
    confirmed(self->check_kept(snapshot));
  }));
}

result<> known_store::check_kept(seqnum snapshot) const {
  if (snapshot >= info_.horizon) {
    return {};
  }
  return fail(
      error_code::trimmed,
      fmt::format("the store '{}' keeps {} of history, and its oldest snapshot is {}, of {}: "
                  "read a later one, or raise its history",
                  name, format_duration(info_.settings.history), raw(info_.horizon),
                  format_time(info_.horizon_time)));
}

void known_store::last_by(log_time time, callback<record> done) {
  bisect(time, {info_.horizon, info_.horizon_time}, info_.horizon, tail_, std::move(done));
}

// `early` is the last record through `low`, and all past `high` are too late.
void known_store::bisect(log_time time, record early, seqnum low, seqnum high,
                         callback<record> done) {
  if (low >= high) {
    return done(std::move(early));
  }
  const seqnum middle{raw(high) - (raw(high) - raw(low)) / 2};
  auto narrow = [self = shared_from_this(), time, early, low, middle, high](record found,
                                                                            auto ended) {
    if (found.seq <= low || found.time <= time) {
      self->bisect(time, found.seq <= low ? early : std::move(found), middle, high,
                   std::move(ended));
    } else {
      self->bisect(time, early, low, before(found.seq), std::move(ended));
    }
  };
  around.last_head(book, {}, middle, or_fail<record>(std::move(done), std::move(narrow)));
}

}  // namespace quipu::stores
