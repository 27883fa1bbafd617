#include "actors/store/answers.hpp"

#include <span>

#include <fmt/format.h>

#include "messages/store/chaining.hpp"

namespace quipu::stores {
namespace {

constexpr std::size_t first_wave = 8;
/// A listing that passes this many deleted keys returns what it has.
constexpr std::size_t most_scanned = 10 * most_objects;

class wave_finder : public std::enable_shared_from_this<wave_finder> {
public:
  wave_finder(const reading& job, std::vector<sought> items, bool values, std::size_t most_bytes,
              callback<std::vector<sought>> done)
      : source_{job.source},
        store_{job.store},
        items_{std::move(items)},
        values_{values},
        most_bytes_{most_bytes},
        done_{std::move(done)} {}

  void find(std::size_t wanted) {
    const std::size_t count = std::min(wanted, items_.size() - found_);
    if (count == 0 || bytes_ > most_bytes_) {
      items_.resize(found_);
      return done_(std::move(items_));
    }
    const auto find_one = [&](std::size_t index, const callback<void>& ended) {
      sought& item = items_[found_ + index];
      source_.state_at(store_, item.key, item.at, [this, &item, ended](result<view> state) {
        ended(std::move(state).map([&](view got) { keep(item, std::move(got)); }));
      });
    };
    all_of(count, find_one, [self = shared_from_this(), count](const result<>& wave) {
      wave ? self->end_wave(count) : self->done_(fail(wave.error()));
    });
  }

private:
  void keep(sought& item, view state) {
    static const shared_text null = std::make_shared<const std::string>("null");
    largest_ = std::max(largest_, state.bytes());
    item.found = std::move(state);
    if (!values_ && item.found.value) {
      item.found.value = null;
    }
  }

  void end_wave(std::size_t count) {
    for (std::size_t left = count; left > 0 && bytes_ <= most_bytes_; --left) {
      bytes_ += items_[found_++].found.bytes();
    }
    find(std::clamp(page_bytes / largest_, first_wave, std::max(first_wave, 4 * count)));
  }

  replays& source_;
  shared_store store_;
  std::vector<sought> items_;
  bool values_;
  std::size_t most_bytes_;
  callback<std::vector<sought>> done_;
  std::size_t found_ = 0;
  std::size_t bytes_ = 0;
  std::size_t largest_ = 1;
};

class lister : public std::enable_shared_from_this<lister> {
public:
  lister(list_request request, reading job) : request_{std::move(request)}, job_{std::move(job)} {}

  void list_tags() {
    service_context& host = job_.store->around.context;
    const auto limit = static_cast<std::uint32_t>(
        std::min(request_.limit - listed_.size() + scanned_, most_objects));
    host.log().tags({job_.store->book, object_tag(request_.prefix), object_tag(request_.after),
                     limit, host.log().position()},
                    host.now(), then<tag_list>(&lister::look_up));
  }

private:
  template <class T>
  callback<T> then(void (lister::*next)(T)) {
    return [self = shared_from_this(), next](result<T> outcome) {
      outcome ? std::invoke(next, *self, std::move(*outcome))
              : self->job_.done(fail(outcome.error()));
    };
  }

  void look_up(tag_list tags) {
    std::vector<sought> items;
    items.reserve(tags.tags.size());
    for (const tag_info& each : tags.tags) {
      items.push_back({std::string{key_in(each.name).value()}, job_.at});
    }
    more_tags_ = tags.more;
    unseen_ = items.size();
    find_states(job_, std::move(items), request_.values, page_bytes - bytes_,
                then<std::vector<sought>>(&lister::take));
  }

  void take(std::vector<sought> items) {
    for (auto each = items.begin(); each != items.end() && listed_.size() < request_.limit;
         ++each) {
      request_.after = each->key;
      --unseen_;
      ++scanned_;
      bytes_ += each->found.bytes();
      if (each->found.value) {
        listed_.push_back(std::move(*each));
      }
    }
    if (has_more() && listed_.size() < request_.limit && bytes_ < page_bytes &&
        scanned_ < most_scanned) {
      return list_tags();
    }
    job_.store->around.last_head(job_.store->book, range_tag(request_.prefix), job_.at,
                                 then<record>(&lister::finish));
  }

  // A key that has been collected leaves no tag, so the horizon is checked after the listing.
  void finish(record range_tail) {
    job_.store->confirm(job_.at, [self = shared_from_this(),
                                  tail = range_tail.seq](const result<>& kept) {
      self->job_.done(kept.map([&] {
        return objects_reply(self->listed_, self->job_.at, {&tail, 1},
                             self->has_more() ? std::optional{self->request_.after} : std::nullopt);
      }));
    });
  }

  bool has_more() const { return more_tags_ || unseen_ > 0; }

  list_request request_;
  reading job_;
  std::vector<sought> listed_;
  std::size_t bytes_ = 0;
  std::size_t scanned_ = 0;
  /// Of the last page of tags.
  std::size_t unseen_ = 0;
  bool more_tags_ = false;
};

message get_reply(std::span<sought> items, seqnum snapshot) {
  std::vector<seqnum> tails;
  tails.reserve(items.size());
  for (sought& each : items) {
    tails.push_back(each.found.tail);
    if (!each.found.value) {
      each.found = {};
    }
  }
  return objects_reply(items, snapshot, tails);
}

}  // namespace

void find_states(const reading& job, std::vector<sought> items, bool values, std::size_t most_bytes,
                 callback<std::vector<sought>> done) {
  std::make_shared<wave_finder>(job, std::move(items), values, most_bytes, std::move(done))
      ->find(first_wave);
}

void answer(const get_request& request, reading job) {
  std::vector<sought> items;
  items.reserve(request.keys.size());
  for (const std::string& key : request.keys) {
    items.push_back({key, job.at});
  }
  auto reply = [at = job.at, count = items.size()](std::vector<sought> found, auto done) {
    if (found.size() < count) {
      return done(
          fail(error_code::too_large,
               fmt::format("the objects are over {} bytes: read fewer at once", get_bytes)));
    }
    done(get_reply(found, at));
  };
  // The last value may pass the bound, and the reply must still fit in a message.
  static_assert(get_bytes + document_bytes + most_objects * 2 * limits::tag_bytes <=
                limits::call_bytes);
  find_states(job, std::move(items), request.values, get_bytes,
              or_fail<std::vector<sought>>(std::move(job.done), reply));
}

void answer(const list_request& request, reading job) {
  std::make_shared<lister>(request, std::move(job))->list_tags();
}

message objects_reply(std::span<const sought> objects, seqnum through,
                      std::span<const seqnum> tails, const std::optional<std::string>& next) {
  std::size_t bytes = next ? next->size() : 0;
  for (const sought& each : objects) {
    bytes += each.key.size() + each.found.bytes() + 56;
  }
  draft<schema::Objects> reply{bytes};
  write_each(reply->initObjects(objects.size()), objects, [](auto stored, const sought& each) {
    stored.setKey(as_text(each.key));
    stored.setVersion(raw(each.found.changed));
    stored.setTime(raw(each.found.time));
    if (each.found.value) {
      stored.setValue(as_data(*each.found.value));
    }
  });
  fill(reply->initTails(tails.size()), tails);
  reply->setThrough(raw(through));
  if (next) {
    reply->setNext(as_text(*next));
  }
  return reply.done();
}

}  // namespace quipu::stores
