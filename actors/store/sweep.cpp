#include "actors/store/sweep.hpp"

#include <map>

#include "actors/store/seek.hpp"
#include "messages/store/chaining.hpp"

namespace quipu::stores {
namespace {

/// Comes between any two steps, and so bounds the rate: a page of the log, or an entry of trims.
constexpr duration sweep_pause = std::chrono::milliseconds{5};
constexpr std::uint32_t sweep_page_records = 2048;
constexpr std::size_t stretch_tags = 4096;
constexpr std::size_t stretch_records = 65536;
constexpr std::size_t examined_at_once = 16;

/// Works through the book a stretch at a time: read it, examine its objects, and trim.
class sweeper : public std::enable_shared_from_this<sweeper> {
public:
  sweeper(shared_store store, replays& source, callback<void> done)
      : store_{std::move(store)},
        source_{source},
        done_{std::move(done)},
        horizon_{store_->info().horizon} {}

  void read_on() {
    const query range{
        .book = store_->book, .from = next_, .to = horizon_, .limit = sweep_page_records};
    store_->around.read(range, [self = shared_from_this()](const result<page>& found) {
      found ? self->take(*found) : self->done_(fail(found.error()));
    });
  }

private:
  callback<void> then(void (sweeper::*next)()) {
    return [self = shared_from_this(), next](const result<>& outcome) {
      service_context& host = self->store_->around.context;
      if (outcome) {
        host.at(host.now() + sweep_pause, std::bind_front(next, self));
      } else {
        self->done_(outcome);
      }
    };
  }

  void take(const page& found) {
    for (const record& each : found.records) {
      note(each);
    }
    records_ += found.records.size();
    next_ = found.records.empty() ? after(horizon_) : std::min(after(horizon_), found.next.value());
    const bool has_room =
        trims_.size() + unsettled_.size() < stretch_tags && records_ < stretch_records;
    then(next_ <= horizon_ && has_room ? &sweeper::read_on : &sweeper::examine)({});
  }

  // A range's tag keeps its last record, so that a guard on it never finds "none" twice.
  void note(const record& stored) {
    const auto key = stored.tags.empty() ? std::nullopt : key_in(stored.tags.front());
    if (!key) {
      return;
    }
    if (stored.tags.size() > 1 && stored.tags[1] == range_tag(*key)) {
      trims_[stored.tags[1]] = stored.seq;
    }
    const auto set = state_set_by(stored);
    if (const auto snapshot = snapshot_in(stored); set || snapshot) {
      seqnum& kept = trims_[stored.tags.front()];
      kept = std::max(kept, set ? stored.seq : after(snapshot->through));
    }
    if (set && set->value) {
      unsettled_.erase(std::string{*key});
    } else {
      unsettled_.emplace(*key);
    }
  }

  void examine() {
    if (unsettled_.empty()) {
      records_ = 0;
      return trim_tags();
    }
    const seqnum at = store_->around.position();
    store_->refresh(
        or_fail<void>(then(&sweeper::examine), [self = shared_from_this(), at](auto done) {
          const auto settle_next = [&](std::size_t /*index*/, callback<void> settled) {
            self->settle(self->unsettled_.extract(self->unsettled_.begin()).value(), at,
                         std::move(settled));
          };
          all_of(std::min(self->unsettled_.size(), examined_at_once), settle_next, std::move(done));
        }));
  }

  // A snapshot that is written now is in the book's stream, so a later sweep trims behind it. An
  // absent object is collected only with its last record, which may be a snapshot from before.
  void settle(const std::string& key, seqnum at, callback<void> done) {
    auto decide = [self = shared_from_this(), key](const view& state, callback<void> decided) {
      if (!state.value && state.tail <= self->horizon_) {
        self->trims_[object_tag(key)] = after(state.tail);
      } else if (state.patches > state.saved) {
        return write_snapshot(*self->store_, key, state, true, std::move(decided));
      }
      decided({});
    };
    source_.state_at(store_, key, at, or_fail<view>(std::move(done), std::move(decide)));
  }

  void trim_tags() {
    std::vector<trim> some;
    while (!trims_.empty() && some.size() + 1 < limits::entry_trims) {
      auto each = trims_.extract(trims_.begin());
      some.push_back({store_->book, std::move(each.key()), each.mapped()});
    }
    auto following = &sweeper::trim_tags;
    if (trims_.empty()) {
      some.push_back({store_->book, {}, next_.value()});
      following = next_ <= horizon_ ? &sweeper::read_on : &sweeper::trim_charters;
    }
    store_->around.append({.action = std::move(some)}, then(following));
  }

  // Each horizon is a record too. If old ones stayed in the stream, there would always be work.
  void trim_charters() {
    store_->around.read(
        {.book = store_->book, .from = next_, .limit = 16},
        or_fail<page>(done_, [store = store_, next = next_.value()](const page& found, auto done) {
          seqnum kept = next;
          for (const record& each : found.records) {
            kept = each.seq;
            if (each.tags != std::vector{std::string{charter_tag}}) {
              break;
            }
          }
          store->around.append({.action = std::vector<trim>{{store->book, {}, kept},
                                                            {store->book, std::string{charter_tag},
                                                             store->charter()}}},
                               std::move(done));
        }));
  }

  shared_store store_;
  replays& source_;
  callback<void> done_;
  seqnum horizon_;
  std::optional<seqnum> next_;
  /// Of the stretch: the first record that each tag keeps, and the keys that did not end in a put.
  std::map<std::string, seqnum> trims_;
  std::set<std::string> unsettled_;
  std::size_t records_ = 0;
};

}  // namespace

void sweep(shared_store store, replays& source, callback<void> done) {
  std::make_shared<sweeper>(std::move(store), source, std::move(done))->read_on();
}

}  // namespace quipu::stores
