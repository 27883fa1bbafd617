#include "actors/store/compactor.hpp"

#include "actors/store/kept_outcomes.hpp"
#include "actors/store/sweep.hpp"
#include "messages/store/chaining.hpp"

namespace quipu::stores {

constexpr duration look_period = std::chrono::seconds{2};
/// The service's guess at the log's time may run a little ahead of it.
constexpr duration clock_margin = std::chrono::milliseconds{250};

void compactor::look() {
  door_.catch_up(stale{}, [this](const result<>& reached) {
    if (!reached) {
      look_later();
    } else if (around_.position() != listed_at_) {
      list_stores({}, around_.position());
    } else {
      visit_after({});
    }
  });
}

void compactor::look_later() {
  around_.context.at(around_.context.now() + look_period, [this] { look(); });
}

void compactor::list_stores(std::string after, seqnum position) {
  session& log = around_.context.log();
  const book_query stores{
      .after = std::move(after), .consistency = log.position(), .prefix = book_of("")};
  log.list(stores, around_.context.now(), [this, position](const result<book_list>& found) {
    if (!found) {
      return look_later();
    }
    for (const book_info& each : found->books) {
      if (std::exchange(tails_[each.name], each.last) != each.last) {
        due_[each.name.substr(book_of("").size())] = {};
      }
    }
    if (found->more && !found->books.empty()) {
      return list_stores(found->books.back().name, position);
    }
    listed_at_ = position;
    outcomes_due_ = outcomes_due_.value_or(log_time{});
    visit_after({});
  });
}

void compactor::visit_after(const std::string& last) {
  const log_time now = around_.context.log_now();
  const auto next = std::find_if(due_.upper_bound(last), due_.end(),
                                 [&](const auto& each) { return each.second <= now; });
  if (next == due_.end()) {
    return visit_outcomes();
  }
  visit(open_(next->first), [this, name = next->first](const result<due_time>& due) {
    if (due && *due) {
      due_[name] = **due;
    } else if (due) {
      due_.erase(name);
    }
    visit_after(name);
  });
}

void compactor::visit_outcomes() {
  if (!outcomes_due_ || outcomes_due_ > around_.context.log_now()) {
    return look_later();
  }
  forget_outcomes(around_, [this](const result<due_time>& due) {
    if (due) {
      outcomes_due_ = *due;
    }
    look_later();
  });
}

void compactor::visit(const shared_store& store, callback<due_time> done) {
  auto take_oldest = [this, store](const page& found, auto judged) {
    found.records.empty() ? judged(std::nullopt)
                          : judge(store, found.records.front(), std::move(judged));
  };
  store->refresh(or_fail<void>(std::move(done), [this, store, take_oldest](auto visited) {
    around_.read({.book = store->book, .limit = 1, .heads_only = true},
                 or_fail<page>(std::move(visited), take_oldest));
  }));
}

// Waiting a quarter longer than the history lets each horizon cover many records.
void compactor::judge(const shared_store& store, const record& oldest, callback<due_time> done) {
  const store_info& info = store->info();
  if (oldest.seq == info.seq && oldest.seq == store->tail()) {
    return done(std::nullopt);
  }
  const log_time due = oldest.time + info.settings.history * 5 / 4 + clock_margin;
  if (oldest.seq > info.horizon && due > around_.context.log_now()) {
    return done(due);
  }
  auto swept = or_fail<void>(std::move(done), [](auto judged) { judged(log_time{}); });
  if (oldest.seq <= info.horizon) {
    return sweep(store, source_, std::move(swept));
  }
  advance_horizon(store, or_fail<void>(std::move(swept), [this, store](auto ended) {
                    sweep(store, source_, std::move(ended));
                  }));
}

void compactor::advance_horizon(const shared_store& store, callback<void> done) {
  const store_info old = store->info();
  auto append = [this, store, old](const record& last, callback<void> advanced) {
    const store_info wanted{old.settings, last.seq, last.time, old.seq};
    around_.append(
        charter_entry(store->name, wanted, last.time + old.settings.history),
        or_fail<void>(std::move(advanced), [store](auto fresh) { store->refresh(fresh); }));
  };
  auto prepare = [this, store, append](const record& last, callback<void> advanced) {
    keep_effects(store, source_, last.seq,
                 or_fail<void>(std::move(advanced), std::bind_front(append, last)));
  };
  store->last_by(around_.context.log_now() - old.settings.history - clock_margin,
                 or_fail<record>(std::move(done), std::move(prepare)));
}

}  // namespace quipu::stores
