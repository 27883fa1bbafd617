#include "actors/index/log_index.hpp"

// Adding, trimming and searching. index_cache.cpp has the traffic with the tables.

namespace quipu {
namespace {

constexpr std::uint32_t most_runs_per_want = 1024;

/// Takes what the walk needs from runs that are all the stream has in [from, through].
void collect(search& walk, const std::vector<run>& runs, seqnum from, seqnum through) {
  const auto take = [&](const run& whole) {
    run part = whole.slice(from, through);
    const std::uint64_t more = walk.limit - walk.count - 1;
    if (part.count > more + 1) {
      part = walk.reverse ? part.slice(seqnum{raw(part.last()) - more}, max_seqnum)
                          : part.slice(no_seqnum, after(part.first, more));
    }
    walk.found.push_back(part);
    walk.count += part.count;
    walk.bytes += part.bytes;
  };
  // The first steps of a binary search each miss the processor's cache, unless they do so together.
  constexpr std::size_t probes = 16;
  for (std::size_t probe = 1; runs.size() > probes && probe < probes; ++probe) {
    __builtin_prefetch(&runs[runs.size() * probe / probes]);
  }
  if (walk.reverse) {
    auto each = std::ranges::upper_bound(runs, through, {}, &run::first);
    while (!walk.full() && each != runs.begin() && (--each)->last() >= from) {
      take(*each);
    }
    walk.cursor = before(from);
  } else {
    auto each = std::ranges::lower_bound(runs, from, {}, &run::last);
    for (; !walk.full() && each != runs.end() && each->first <= through; ++each) {
      take(*each);
    }
    walk.cursor = after(through);
  }
}

void start_over(search& walk, seqnum trimmed) {
  walk.trimmed = trimmed;
  walk.found.clear();
  walk.count = 0;
  walk.bytes = 0;
  walk.cursor = walk.reverse ? walk.from : std::max(walk.from, after(trimmed));
}

// Libraries are told the exact sizes of their records, so their runs hold records of one size.
bool continues(const run& last, const run& next, std::string_view book) {
  return next.first == after(last.last()) && next.batch == last.batch && next.shard == last.shard &&
         next.index == last.index + last.count && next.owns == last.owns &&
         (last.bytes == std::uint64_t{next.bytes} * last.count || !is_library_book(book));
}

}  // namespace

log_index::log_index(seqnum saved, std::size_t cache_bytes)
    : saved_{saved}, last_trimmed_{saved}, cache_bytes_{cache_bytes}, shed_at_bytes_{cache_bytes} {}

auto log_index::stream_for(const std::string& key) -> stream_map::value_type& {
  const auto [entry, added] = streams_.try_emplace(key);
  if (added) {
    entry->second.recent_from = after(saved_);
    bytes_ += entry_bytes + key.size();
  }
  entry->second.used = ++uses_;
  return *entry;
}

auto log_index::stream_for(std::string_view book, std::string_view tag) -> stream_map::value_type& {
  auto*& of_book = book == whole_color ? last_used_.color : last_used_.book;
  auto*& of_tag = tag == library_floor ? last_used_.floor : last_used_.tag;
  auto*& last = tag.empty() ? of_book : of_tag;
  if (last == nullptr || !is_stream_key(last->first, book, tag)) {
    set_stream_key(scratch_key_, book, tag);
    last = &stream_for(scratch_key_);
  }
  last->second.used = ++uses_;
  return *last;
}

void log_index::note_change(stream_map::value_type& entry) {
  if (!std::exchange(entry.second.changed, true)) {
    changed_streams_.push_back(&entry);
  }
}

void log_index::add(std::string_view book, std::string_view tag, const run& record) {
  auto& entry = stream_for(book, tag);
  auto& runs = entry.second.recent;
  if (!runs.empty() && runs.back().last() == record.first) {
    return;
  }
  if (!runs.empty() && continues(runs.back(), record, book)) {
    ++runs.back().count;
    runs.back().bytes += record.bytes;
  } else {
    runs.push_back(record);
    ++unsaved_runs_;
    bytes_ += sizeof(run);
  }
  note_change(entry);
  if (std::exchange(entry.second.watched, false)) {
    grown_.emplace_back(entry.first, record.first);
  }
}

void log_index::trim(std::string_view book, std::string_view tag, seqnum through,
                     bool deletes_book) {
  auto& entry = stream_for(book, tag);
  entry.second.trimmed = std::max(through, entry.second.trimmed.value_or(no_seqnum));
  last_trimmed_ = std::max(last_trimmed_, through);
  entry.second.trim_changed = true;
  entry.second.deleted = deletes_book ? through : entry.second.deleted;
  note_change(entry);
  ++unsaved_runs_;
  unsaved_trims_ = true;
}

bool log_index::advance(search& walk) {
  const auto& [floor_stream, floor] = stream_for(walk.book, floor_tag(walk.book));
  const auto& [key, records] = stream_for(walk.book, walk.tag);
  // A stored trim point lies below all that is recent, so a walk that stays there does not need it.
  // A user's read does, to say where the next page starts.
  if (floor.trimmed && (records.trimmed || is_library_book(walk.book))) {
    // A trim in the middle of a walk would leave it showing no single moment.
    if (const seqnum trimmed = std::max(*floor.trimmed, records.trimmed.value_or(no_seqnum));
        trimmed != walk.trimmed) {
      start_over(walk, trimmed);
    }
    if (walk_on(walk, records)) {
      return true;
    }
  }
  // Asking for all that the next step needs, cached or not, ensures that it is there at once.
  const std::uint32_t runs = std::min(walk.limit, most_runs_per_want);
  const seqnum at = std::min(walk.trimmed ? walk.cursor : walk.from, before(records.recent_from));
  wanted_streams_.insert({key, at, walk.reverse, runs});
  if (&floor != &records) {
    wanted_streams_.insert({floor_stream});
  }
  return false;
}

std::optional<seqnum> log_index::last_record(std::string_view book, std::string_view tag,
                                             seqnum through) {
  const auto floor = stream_for(book, floor_tag(book)).second.trimmed;
  const stream& records = stream_for(book, tag).second;
  // A trim of a recent record would have left its point here, so the stored one cannot matter.
  if (floor && !records.recent.empty() && records.recent.back().last() <= through) {
    const seqnum last = records.recent.back().last();
    return last > std::max(*floor, records.trimmed.value_or(no_seqnum)) ? last : no_seqnum;
  }
  search walk{.book = book, .tag = tag, .from = through, .reverse = true};
  if (!advance(walk)) {
    return std::nullopt;
  }
  return walk.found.empty() ? no_seqnum : walk.found.front().first;
}

// The trim point cannot tell, since a library's tag loses it with its last record.
std::optional<bool> log_index::is_trimmed(std::string_view book, std::string_view tag,
                                          seqnum record) {
  if (record > last_trimmed_) {
    return false;
  }
  search walk{.book = book, .tag = tag, .to = record};
  return advance(walk) ? std::optional{walk.found.empty()} : std::nullopt;
}

bool log_index::walk_on(search& walk, const stream& records) {
  const seqnum lowest = std::max(after(*walk.trimmed), walk.reverse ? walk.to : walk.from);
  const seqnum highest = std::min(walk.reverse ? walk.from : walk.to, before(max_seqnum));
  walk.cursor = walk.reverse ? std::min(walk.cursor, highest) : walk.cursor;
  const auto cover = [&](const std::vector<run>& runs, seqnum from, seqnum through) {
    collect(walk, runs, walk.reverse ? std::max(from, lowest) : walk.cursor,
            walk.reverse ? walk.cursor : std::min(through, highest));
  };
  while (!walk.full() && walk.cursor >= lowest && walk.cursor <= highest) {
    if (walk.cursor >= records.recent_from) {
      cover(records.recent, records.recent_from, max_seqnum);
      continue;
    }
    const auto known = std::ranges::lower_bound(records.loaded, walk.cursor, {}, &span::through);
    if (known == records.loaded.end() || known->from > walk.cursor) {
      return false;
    }
    cover(known->runs, known->from, known->through);
  }
  return true;
}

std::optional<std::string_view> log_index::row(const std::string& key) {
  if (const auto found = rows_.find(key); found != rows_.end()) {
    return found->second;
  }
  wanted_rows_.insert(key);
  return std::nullopt;
}

void log_index::set_row(const std::string& key, std::string value) {
  bytes_ += entry_bytes + key.size() + value.size();
  rows_[key] = std::move(value);
  changed_rows_.insert(key);
}

void log_index::watch(const std::string& stream_key, bool watched) {
  stream_for(stream_key).second.watched = watched;
}

}  // namespace quipu
