#include "actors/flow/run_cache.hpp"

namespace quipu::flow {
namespace {

constexpr std::size_t run_cache_bytes = 48_MiB;
constexpr std::size_t most_background_loads = 256;

/// Leaves out what a worker has no use for, and adds the seqnums that no record can hold.
event as_delivered(const run& source, const event& stored, std::uint32_t from) {
  if (const auto* opened = std::get_if<events::opened>(&stored)) {
    return events::opened{opened->position, opened->kind, opened->name};
  }
  if (const auto* done = std::get_if<events::done>(&stored);
      done != nullptr && from > 0 && done->number >= std::max(source.execution, 1U)) {
    return events::done{done->position};
  }
  event copy = stored;
  if (auto* started = std::get_if<events::started>(&copy)) {
    started->seq = source.started().seq;
  } else if (auto* due = std::get_if<events::run>(&copy);
             due != nullptr && due->position < source.operations.size()) {
    due->seq = source.operations[due->position].seq;
  }
  return copy;
}

struct history_page {
  run_ptr source;
  std::uint32_t from = 0;
  std::size_t most_bytes = 0;
  std::vector<event> events;
  std::size_t bytes = 0;

  std::uint32_t next() const { return from + events.size(); }
  bool has_room() const { return bytes < most_bytes && next() < source->history.size(); }
  void add(const event& stored) {
    bytes += size_of(events.emplace_back(as_delivered(*source, stored, from)));
  }
};

}  // namespace

void run_cache::with(const std::string& tag, callback<run_ptr> use) {
  if (const run_ptr found = find(tag)) {
    return use(found);
  }
  const auto [waiting, is_first] = loading_.try_emplace(tag);
  waiting->second.push_back(std::move(use));
  if (!is_first) {
    return;
  }
  const auto loaded = std::make_shared<run>(tag);
  const auto replay = [loaded](const record& each) {
    for (event& happened : events_in(each.data)) {
      loaded->apply(happened);
      loaded->place(std::move(happened), each.seq);
    }
    return true;
  };
  tenure_.read(tag, std::nullopt, replay,
               [this, loaded](const result<>& outcome) { finish_load(loaded, outcome); });
}

// An unfinished run has a row. What has none was collected while it was being read.
void run_cache::finish_load(const run_ptr& loaded, const result<>& outcome) {
  const auto waiting = loading_.extract(loaded->tag);
  const bool is_whole = is_final(loaded->status) || table_.find<run_row>(loaded->tag) != nullptr;
  const run_ptr found = loaded->exists() && is_whole ? loaded : std::make_shared<run>(loaded->tag);
  if (outcome && !is_final(found->status)) {
    hold(found);
  }
  for (const auto& use : waiting.mapped()) {
    use(outcome ? result<run_ptr>{found} : fail(outcome.error()));
  }
  if (!found->exists()) {
    forget(found);
  }
}

run_ptr run_cache::find(const std::string& tag) {
  const auto found = by_tag_.find(tag);
  if (found == by_tag_.end()) {
    return nullptr;
  }
  touch(found->second);
  return found->second->held;
}

run_ptr run_cache::create(const std::string& tag) {
  auto created = std::make_shared<run>(tag);
  hold(created);
  return created;
}

void run_cache::read_history(const run_ptr& source, std::uint32_t from, std::size_t most_bytes,
                             callback<std::vector<event>> done) {
  history_page wanted{source, from, most_bytes};
  if (from >= source->history.first_kept()) {
    wanted.events.reserve(source->history.size() - std::min(from, source->history.size()));
    while (wanted.has_room()) {
      wanted.add(source->history.at(wanted.next()));
    }
    return done(std::move(wanted.events));
  }
  const auto found = std::make_shared<history_page>(std::move(wanted));
  const history::mark start = source->history.find(from);
  const auto take = [found, number = start.first](const record& each) mutable {
    for (const event& stored : events_in(each.data)) {
      if (is_visible(stored) && number++ == found->next() && found->has_room()) {
        found->add(stored);
      }
    }
    return found->has_room();
  };
  tenure_.read(source->tag, start.record, take,
               [found, done = std::move(done)](const result<>& read) {
                 done(read.map([&] { return std::move(found->events); }));
               });
}

// Collection does not go through the cache, so no finished run may stay in it.
void run_cache::note_saved(const run_ptr& saved) {
  if (saved->is_closed) {
    forget(saved);
  } else {
    find(saved->tag);
  }
}

void run_cache::hold(const run_ptr& added) {
  entries_.push_front({added});
  by_tag_.emplace(added->tag, entries_.begin());
  touch(entries_.begin());
}

void run_cache::touch(std::list<cached>::iterator entry) {
  const run& held = *entry->held;
  bytes_ -= entry->bytes;
  entry->bytes = held.bytes + held.open_bytes + held.inbox_bytes + 2 * held.history.bytes();
  bytes_ += entry->bytes;
  entries_.splice(entries_.begin(), entries_, entry);
}

void run_cache::forget(const run_ptr& dropped) {
  const auto found = by_tag_.find(dropped->tag);
  if (found != by_tag_.end() && found->second->held == dropped) {
    const auto entry = found->second;
    bytes_ -= entry->bytes;
    by_tag_.erase(found);
    entries_.erase(entry);
  }
}

void run_cache::shrink() {
  constexpr std::size_t most_in_use = 64;
  for (std::size_t in_use = 0;
       bytes_ > run_cache_bytes && entries_.size() > 1 && in_use < most_in_use;) {
    if (entries_.back().held.use_count() == 1) {
      forget(run_ptr{entries_.back().held});
    } else {
      touch(std::prev(entries_.end()));
      ++in_use;
    }
  }
}

bool run_cache::is_busy() const {
  return loading_.size() >= most_background_loads;
}

}  // namespace quipu::flow
