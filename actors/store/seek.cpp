#include "actors/store/seek.hpp"

#include "messages/store/chaining.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/document.hpp"

namespace quipu::stores {
namespace {

/// Of the records that are kept on the way back. The newer ones are dropped, and read again.
constexpr std::size_t most_kept_bytes = 256_KiB;
constexpr std::uint32_t first_long_page = 64;

class seeker : public std::enable_shared_from_this<seeker> {
public:
  seeker(shared_store store, std::string tag, seqnum floor, std::optional<view> known,
         callback<footing> done)
      : store_{std::move(store)},
        tag_{std::move(tag)},
        floor_{floor},
        known_{std::move(known)},
        done_{std::move(done)},
        found_{.through = floor} {}

  /// A known view is mostly still good, and the index alone can say so.
  void start() {
    if (!known_ || known_->tail == no_seqnum) {
      return read_back(floor_, 1);
    }
    store_->around.last_head(store_->book, tag_, floor_,
                             [self = shared_from_this()](const auto& head) {
                               if (!head) {
                                 self->done_(fail(head.error()));
                               } else if (head->seq == self->known_->tail) {
                                 self->stand_on(*self->known_);
                               } else {
                                 self->read_back(self->floor_, 1);
                               }
                             });
  }

private:
  void read_back(seqnum from, std::uint32_t limit) {
    const seqnum to = std::max(known_ ? known_->tail : no_seqnum,
                               snapshot_ ? after(snapshot_->through) : no_seqnum);
    if (from == no_seqnum || from < to) {
      return run_out();
    }
    const query range{.book = store_->book,
                      .tag = tag_,
                      .from = from,
                      .to = to,
                      .reverse = true,
                      .limit = limit,
                      .with_aux = views() != view_policy::none};
    store_->around.read(range, [self = shared_from_this(), limit](result<page> older) {
      if (older) {
        self->take(std::move(*older), limit);
      } else {
        older.error().code == error_code::trimmed ? self->run_out()
                                                  : self->done_(fail(older.error()));
      }
    });
  }

  void take(page older, std::uint32_t limit) {
    for (record& each : older.records) {
      if (snapshot_ && each.seq <= snapshot_->through) {
        return stand_on(*snapshot_);
      }
      if (auto base = base_at(each)) {
        return stand_on(std::move(*base));
      }
      keep(std::move(each));
    }
    const seqnum next = older.next.value_or(no_seqnum);
    const auto longer = std::min<std::uint32_t>(8 * limit, limits::page_records);
    if (longer == first_long_page && next != no_seqnum && !snapshot_ && !known_ &&
        found_.through == floor_ && views() == view_policy::backed_up) {
      return ask_backups(next);
    }
    read_back(next, longer);
  }

  std::optional<view> base_at(const record& stored) {
    if (known_ && stored.seq == known_->tail) {
      return known_;
    }
    if (auto state = stored.aux ? view_on(stored.seq, *stored.aux) : std::nullopt) {
      return state;
    }
    if (auto state = snapshot_in(stored);
        state && (!snapshot_ || state->through > snapshot_->through)) {
      snapshot_ = std::move(state);
    }
    return state_set_by(stored);
  }

  static std::optional<view> view_on(seqnum seq, std::string_view aux) {
    auto state = view_in(aux);
    if (state) {
      state->tail = state->through = seq;
    }
    return state;
  }

  void keep(record stored) {
    kept_bytes_ += stored.data.size() + sizeof(record);
    found_.records.push_front(std::move(stored));
    while (kept_bytes_ > most_kept_bytes && found_.records.size() > 1) {
      kept_bytes_ -= found_.records.back().data.size() + sizeof(record);
      found_.through = before(found_.records.back().seq);
      found_.records.pop_back();
    }
  }

  // Views are written on an object's last record, so only that one is worth a round trip.
  void ask_backups(seqnum next) {
    session& log = store_->around.context.log();
    const seqnum newest = found_.records.back().seq;
    log.aux({store_->book, newest, {}, log.position()}, store_->around.context.now(),
            [self = shared_from_this(), newest, next](const result<aux_value>& kept) {
              if (auto state = kept ? view_on(newest, kept->data) : std::nullopt) {
                self->found_.records.clear();
                self->stand_on(std::move(*state));
              } else {
                self->read_back(next, first_long_page);
              }
            });
  }

  // Trims take a stream's oldest records first, so only a search that runs out can have missed one.
  void run_out() {
    store_->confirm(floor_, [self = shared_from_this()](const result<>& kept) {
      kept ? self->stand_on(self->snapshot_.value_or(view{})) : self->done_(fail(kept.error()));
    });
  }

  void stand_on(view base) {
    found_.base = std::move(base);
    done_(std::move(found_));
  }

  view_policy views() const { return store_->info().settings.views; }

  shared_store store_;
  std::string tag_;
  seqnum floor_;
  std::optional<view> known_;
  callback<footing> done_;
  /// The most recent that was passed. Records after the seqnum that it is as of may precede it.
  std::optional<view> snapshot_;
  footing found_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace

void seek(shared_store store, std::string tag, seqnum floor, std::optional<view> known,
          callback<footing> done) {
  std::make_shared<seeker>(std::move(store), std::move(tag), floor, std::move(known),
                           std::move(done))
      ->start();
}

std::optional<view> state_set_by(const record& stored) {
  auto made = change_in(stored.data);
  document value;
  if (!made || is_patch(made->kind) ||
      (made->kind == change_kind::put && !value.apply(std::move(*made), {}))) {
    return std::nullopt;
  }
  // A deletion may have found nothing to delete, so it is not known to be a change.
  const seqnum changed = value.text() ? stored.seq : no_seqnum;
  return view{stored.seq, stored.seq, changed, stored.time, 0, 0, value.text()};
}

}  // namespace quipu::stores
