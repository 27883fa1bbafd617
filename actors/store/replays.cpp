#include "actors/store/replays.hpp"

#include <algorithm>

#include "actors/store/seek.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/document.hpp"

namespace quipu::stores {
namespace {

using namespace std::chrono_literals;
using waiter = replays::waiter;

constexpr std::size_t most_passes = 2048;
/// After handling about this much JSON, a pass lets the thread's other actors run.
constexpr std::size_t slice_bytes = 1_MiB;
constexpr duration slice_pause = 50us;

/// Seeks a footing for the earliest waiter, and replays forward while that keeps answering them.
class pass : public std::enable_shared_from_this<pass> {
public:
  using ending = std::function<void(std::vector<waiter> unanswered)>;

  pass(shared_store store, std::string key, std::vector<waiter> waiters, scribe& writer, ending end)
      : store_{std::move(store)},
        key_{std::move(key)},
        name_{store_->cache_name(key_)},
        waiters_{std::move(waiters)},
        scribe_{writer},
        end_{std::move(end)} {
    std::ranges::stable_sort(waiters_, std::greater{}, [](const waiter& each) {
      return std::pair{each.target, !each.wants_effect};
    });
    floor_ = waiters_.back().floor();
  }

  void start() {
    const view* known = keeps_views() ? store_->around.views.find(name_, floor_) : nullptr;
    if (known != nullptr && known->through >= floor_) {
      return begin({*known, {}, known->through});
    }
    seek(store_, object_tag(key_), floor_, known != nullptr ? std::optional{*known} : std::nullopt,
         [self = shared_from_this()](result<footing> found) {
           found ? self->begin(std::move(*found)) : self->give_up(found.error());
         });
  }

private:
  void begin(footing found) {
    state_ = std::move(found.base);
    value_ = document{state_.value};
    records_ = std::move(found.records);
    read_through_ = found.through;
    replay();
  }

  void replay() {
    for (std::size_t work = 0; !records_.empty(); records_.pop_front()) {
      if (work > slice_bytes) {
        service_context& host = store_->around.context;
        host.at(host.now() + slice_pause, [self = shared_from_this()] { self->replay(); });
        return;
      }
      work += value_.bytes() + records_.front().data.size();
      reach(before(records_.front().seq));
      answer_effects(apply(records_.front()));
    }
    reach(read_through_);
    // Waiters that lie far ahead are better served by seeking back from them.
    const bool is_useful = std::exchange(has_answered_, false) || state_.through <= floor_;
    !waiters_.empty() && is_useful ? read_on() : finish();
  }

  result<> apply(const record& stored) {
    state_.tail = state_.through = stored.seq;
    auto made = change_in(stored.data);
    if (!made) {
      if (const auto snapshot = snapshot_in(stored)) {
        state_.saved = std::max(state_.saved, std::min(snapshot->patches, state_.patches));
      }
      return fail(error_code::invalid, "the record is not a change");
    }
    ++replayed_;
    const bool patches = is_patch(made->kind);
    auto outcome = value_.apply(std::move(*made), key_);
    if (outcome) {
      state_.changed = stored.seq;
      state_.time = stored.time;
    } else if (outcome.error().code == error_code::condition_failed) {
      outcome.error().last = state_.changed;
    }
    if (patches) {
      ++state_.patches;
    } else if (outcome) {
      state_.patches = state_.saved = 0;
    }
    return outcome;
  }

  void answer_effects(const result<>& outcome) {
    while (!waiters_.empty() && waiters_.back().wants_effect &&
           waiters_.back().target == state_.tail) {
      answer_next(outcome.map([&] { return present(); }));
    }
  }

  /// There is no further record through `seq`.
  void reach(seqnum seq) {
    state_.through = std::max(state_.through, seq);
    while (!waiters_.empty() && waiters_.back().target <= state_.through) {
      answer_next(waiters_.back().wants_effect
                      ? fail(error_code::trimmed, "the object has no such record")
                      : result<view>{present()});
    }
  }

  void answer_next(result<view> outcome) {
    const callback<view> done = std::move(waiters_.back().done);
    waiters_.pop_back();
    has_answered_ = true;
    done(std::move(outcome));
  }

  const view& present() {
    state_.value = value_.text();
    return state_;
  }

  void read_on() {
    const seqnum last = waiters_.front().target;
    const std::size_t wanted =
        state_.through < floor_ ? limits::page_records : 4 * waiters_.size() + 64;
    const query range{.book = store_->book,
                      .tag = object_tag(key_),
                      .from = after(state_.through),
                      .to = last,
                      .limit = static_cast<std::uint32_t>(std::min(wanted, limits::page_records))};
    store_->around.read(range, [self = shared_from_this(), last](result<page> newer) {
      self->store_->confirm(std::max(self->floor_, self->state_.through),
                            [self, last, newer = std::move(newer)](const result<>& kept) mutable {
                              if (!kept || !newer) {
                                return self->give_up(kept ? newer.error() : kept.error());
                              }
                              self->read_through_ = std::min(last, before(newer->next.value()));
                              std::ranges::move(newer->records, std::back_inserter(self->records_));
                              self->replay();
                            });
    });
  }

  void finish() {
    store_->around.replayed += replayed_;
    store_->around.replayed_total.Increment(static_cast<double>(replayed_));
    if (keeps_views()) {
      store_->around.views.keep(name_, present());
    }
    if (replayed_ > 0 && state_.patches > state_.saved) {
      scribe_.note(store_, key_, present());
    }
    end_(std::move(waiters_));
  }

  // When the horizon has passed the start, those above it get a pass of their own.
  void give_up(const error& why) {
    const bool is_overtaken =
        why.code == error_code::trimmed && !store_->check_kept(std::max(floor_, state_.through));
    while (!waiters_.empty() && !(is_overtaken && store_->check_kept(waiters_.back().floor()))) {
      answer_next(fail(why));
    }
    end_(std::move(waiters_));
  }

  bool keeps_views() const { return store_->info().settings.views != view_policy::none; }

  shared_store store_;
  std::string key_;
  std::string name_;
  /// The earliest last.
  std::vector<waiter> waiters_;
  scribe& scribe_;
  ending end_;
  seqnum floor_{};
  /// Its value lags behind `value_` until `present`.
  view state_;
  document value_;
  std::deque<record> records_;
  seqnum read_through_{};
  std::uint64_t replayed_ = 0;
  bool has_answered_ = false;
};

// An absent object's tail can be collected with no new record in the book, and guards need it.
bool is_still_good(const view& known, const known_store& store) {
  return known.through >= store.tail() &&
         (known.value || known.tail == no_seqnum || known.tail > store.info().horizon);
}

}  // namespace

void replays::state_at(const shared_store& store, std::string_view key, seqnum at,
                       callback<view> done) {
  std::string name = store->cache_name(key);
  const bool has_views = store->info().settings.views != view_policy::none;
  if (const view* known = has_views ? store->around.views.find(name, at) : nullptr;
      known != nullptr && (known->through >= at || is_still_good(*known, *store))) {
    view state = *known;
    state.through = std::max(state.through, at);
    return done(std::move(state));
  }
  wait(store, key, std::move(name), {at, false, std::move(done)});
}

void replays::effect_of(const shared_store& store, std::string_view key, seqnum seq,
                        callback<view> done) {
  wait(store, key, store->cache_name(key), {seq, true, std::move(done)});
}

void replays::wait(const shared_store& store, std::string_view key, std::string name,
                   waiter asked) {
  const auto [object, is_new] = objects_.try_emplace(name);
  object->second.waiters.push_back(std::move(asked));
  if (is_new) {
    object->second.store = store;
    object->second.key = key;
    unstarted_.push_back(std::move(name));
  }
}

void replays::start_passes() {
  while (!unstarted_.empty() && objects_.size() - unstarted_.size() < most_passes) {
    std::string name = std::move(unstarted_.front());
    unstarted_.pop_front();
    wanted& object = objects_.at(name);
    auto end = [this, name = std::move(name)](std::vector<waiter> unanswered) {
      end_pass(name, std::move(unanswered));
    };
    std::make_shared<pass>(object.store, object.key, std::exchange(object.waiters, {}), scribe_,
                           std::move(end))
        ->start();
  }
}

void replays::end_pass(const std::string& name, std::vector<waiter> unanswered) {
  const auto object = objects_.find(name);
  std::ranges::move(unanswered, std::back_inserter(object->second.waiters));
  object->second.waiters.empty() ? objects_.erase(object) : unstarted_.push_back(name);
}

}  // namespace quipu::stores
