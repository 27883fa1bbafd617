#include "actors/index/log_index.hpp"

namespace quipu {
namespace {

/// What a hash table's node and the allocations beside it take, roughly.
constexpr std::size_t entry_bytes = 200;
constexpr std::size_t wants_per_load = 4096;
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

bool continues(const run& last, const run& next) {
  return next.first == after(last.last()) && next.batch == last.batch && next.shard == last.shard &&
         next.index == last.index + last.count;
}

}  // namespace

log_index::log_index(seqnum saved, std::size_t cache_bytes)
    : saved_{saved}, cache_bytes_{cache_bytes}, shed_at_bytes_{cache_bytes} {}

auto log_index::stream_for(const std::string& key) -> stream_map::value_type& {
  const auto [entry, added] = streams_.try_emplace(key);
  if (added) {
    entry->second.recent_from = after(saved_);
    bytes_ += entry_bytes + key.size();
  }
  return *entry;
}

auto log_index::stream_for(std::string_view book, std::string_view tag) -> stream_map::value_type& {
  auto*& last = tag.empty() ? last_book_ : last_tag_;
  if (last == nullptr || !is_stream_key(last->first, book, tag)) {
    set_stream_key(scratch_key_, book, tag);
    last = &stream_for(scratch_key_);
  }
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
  if (!runs.empty() && continues(runs.back(), record)) {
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
  entry.second.trimmed = through;
  entry.second.trim_changed = true;
  entry.second.deleted = deletes_book ? through : entry.second.deleted;
  note_change(entry);
  ++unsaved_runs_;
  unsaved_trims_ = true;
}

bool log_index::advance(search& walk) {
  const auto& [book_key, book] = stream_for(walk.book, {});
  const auto& [key, records] = stream_for(walk.book, walk.tag);
  if (book.trimmed && records.trimmed) {
    // A trim in the middle of a walk would leave it showing no single moment.
    if (const seqnum trimmed = std::max(*book.trimmed, *records.trimmed); trimmed != walk.trimmed) {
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
  if (!walk.tag.empty()) {
    wanted_streams_.insert({book_key});
  }
  return false;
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

std::optional<message> log_index::take_load() {
  if (loading_since_ || (wanted_streams_.empty() && wanted_rows_.empty())) {
    return std::nullopt;
  }
  loading_since_ = saved_;
  draft<wire::Load> load{(wanted_streams_.size() + wanted_rows_.size()) * 64};
  write_each(load->initStreams(wanted_streams_.size()), wanted_streams_,
             [many = wanted_streams_.size() > wants_per_load](auto stored, const want& each) {
               stored.setKey(as_data(each.stream));
               stored.setAt(raw(each.at));
               stored.setReverse(each.reverse);
               stored.setRuns(many ? std::min(each.runs, 1U) : each.runs);
             });
  write_each(load->initRows(wanted_rows_.size()), wanted_rows_,
             [](auto stored, const std::string& key) { stored.setKey(as_data(key)); });
  wanted_streams_.clear();
  wanted_rows_.clear();
  return load.done();
}

// What is already in memory is at least as new as anything that was loaded.
void log_index::install(wire::Loaded::Reader loaded) {
  loading_since_.reset();
  for (const auto each : loaded.getRows()) {
    rows_.try_emplace(std::string{view_of(each.getKey())}, view_of(each.getValue()));
    bytes_ += entry_bytes + each.getKey().size() + each.getValue().size();
  }
  for (const auto each : loaded.getStreams()) {
    install(each);
  }
}

void log_index::install(wire::Loaded::Stream::Reader loaded) {
  scratch_key_ = view_of(loaded.getKey());
  stream& records = stream_for(scratch_key_).second;
  records.trimmed = records.trimmed.value_or(seqnum{loaded.getTrimmed()});
  const std::vector<run> runs = runs_from(view_of(loaded.getRuns()));
  const seqnum through = std::min(seqnum{loaded.getThrough()}, before(records.recent_from));
  // Fills each gap between the spans that are known already.
  for (seqnum from{loaded.getFrom()}; from <= through;) {
    const auto next = std::ranges::lower_bound(records.loaded, from, {}, &span::through);
    if (next != records.loaded.end() && next->from <= from) {
      from = after(next->through);
      continue;
    }
    const seqnum end =
        next == records.loaded.end() ? through : std::min(through, before(next->from));
    span gap{from,
             end,
             {std::ranges::lower_bound(runs, from, {}, &run::last),
              std::ranges::upper_bound(runs, end, {}, &run::first)}};
    bytes_ += sizeof(span) + gap.runs.size() * sizeof(run);
    records.loaded.insert(next, std::move(gap));
    from = after(end);
  }
}

message log_index::take_checkpoint(const mark& at) {
  draft<wire::Checkpoint> checkpoint{unsaved_runs() * sizeof(run) + changed_streams_.size() * 80};
  write(checkpoint->initMark(), at);
  write_each(
      checkpoint->initStreams(changed_streams_.size()), changed_streams_,
      [](auto stored, stream_map::value_type* entry) {
        stream& records = entry->second;
        stored.setKey(as_data(entry->first));
        stored.setRuns(as_data(bytes_of(std::span{records.recent}.subspan(records.saved))));
        stored.setTrimmed(std::exchange(records.trim_changed, false) ? raw(*records.trimmed) : 0);
        stored.setDeleted(raw(std::exchange(records.deleted, no_seqnum)));
        records.saved = records.recent.size();
        records.changed = false;
      });
  write_each(checkpoint->initRows(changed_rows_.size()), changed_rows_,
             [&](auto stored, const std::string& key) {
               stored.setKey(as_data(key));
               stored.setValue(as_data(rows_.at(key)));
             });
  changed_streams_.clear();
  changed_rows_.clear();
  saved_ = at.position();
  unsaved_runs_ = 0;
  unsaved_trims_ = false;
  return checkpoint.done();
}

void log_index::shed() {
  // A load that was sent before a checkpoint must not stand in for what that checkpoint changed.
  if (bytes_ < shed_at_bytes_ || (loading_since_ && loading_since_ != saved_)) {
    return;
  }
  bytes_ = 0;
  last_book_ = last_tag_ = nullptr;
  absl::erase_if(streams_,
                 [](const auto& each) { return !each.second.changed && !each.second.watched; });
  for (auto& [key, records] : streams_) {
    records.recent = std::vector<run>(records.recent.begin() + records.saved, records.recent.end());
    records.recent_from = after(saved_);
    records.saved = 0;
    records.loaded = std::vector<span>{};
    bytes_ += entry_bytes + key.size() + records.recent.size() * sizeof(run);
  }
  absl::erase_if(rows_, [&](const auto& each) { return !changed_rows_.contains(each.first); });
  bytes_ += rows_.size() * entry_bytes;
  shed_at_bytes_ = std::max(cache_bytes_, bytes_ + cache_bytes_ / 2);
}

}  // namespace quipu
