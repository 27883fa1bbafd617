#include "actors/index/log_index.hpp"

// What goes to the tables, what comes from them, and how long it stays. log_index.cpp has the rest.

namespace quipu {
namespace {

constexpr std::size_t wants_per_load = 4096;

}  // namespace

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

void log_index::stream::write_changes(wire::Checkpoint::Stream::Builder to,
                                      std::string_view key) const {
  to.setKey(as_data(key));
  to.setRuns(as_data(bytes_of(std::span{recent}.subspan(saved))));
  to.setTrimmed(trim_changed ? raw(*trimmed) : 0);
  to.setDeleted(raw(deleted));
}

message log_index::take_checkpoint(const mark& at) {
  draft<wire::Checkpoint> checkpoint{unsaved_runs() * sizeof(run) + changed_streams_.size() * 80};
  write(checkpoint->initMark(), at);
  write_each(checkpoint->initStreams(changed_streams_.size()), changed_streams_,
             [](auto stored, stream_map::value_type* entry) {
               stream& records = entry->second;
               records.write_changes(stored, entry->first);
               records.trim_changed = false;
               records.deleted = no_seqnum;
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

message log_index::tag_listing(std::uint64_t id, const tag_query& asked) {
  const tag_range range{asked.book, asked.prefix, asked.after};
  const auto& floor = stream_for(asked.book, floor_tag(asked.book));
  std::vector<const stream_map::value_type*> changed{&floor};
  std::vector<std::string_view> live;
  for (const auto* each : changed_streams_) {
    if (each == &floor || !range.contains(each->first)) {
      continue;
    }
    changed.push_back(each);
    const stream& records = each->second;
    if (records.recent.size() > records.saved &&
        records.recent.back().last() > std::max(records.trimmed, floor.second.trimmed)) {
      live.push_back(each->first);
    }
  }
  // The page cannot reach beyond the tag that is sure to be one too many.
  if (live.size() > asked.limit) {
    std::ranges::nth_element(live, live.begin() + asked.limit);
    std::erase_if(changed, [&](const auto* each) {
      return each != &floor && each->first > live[asked.limit];
    });
  }
  draft<wire::ListTags> request{changed.size() * 128};
  request->setId(id);
  request->setBook(as_text(asked.book));
  request->setPrefix(as_text(asked.prefix));
  request->setAfter(as_text(asked.after));
  request->setLimit(asked.limit);
  write_each(request->initUnsaved(changed.size()), changed, [](auto stored, const auto* each) {
    each->second.write_changes(stored, each->first);
  });
  return request.done();
}

void log_index::stream::keep_only_tail() {
  if (saved > 1) {
    recent.erase(recent.begin(), recent.begin() + (saved - 1));
    recent_from = recent.front().first;
    saved = 1;
  }
  for (; recent.empty() && !loaded.empty() && after(loaded.back().through) == recent_from;
       loaded.pop_back()) {
    const span& last = loaded.back();
    if (!last.runs.empty()) {
      recent.push_back(last.runs.back());
      saved = 1;
    }
    recent_from = recent.empty() ? std::max(last.from, after(no_seqnum)) : recent.front().first;
  }
  recent.shrink_to_fit();
  loaded = std::vector<span>{};
}

/// So that the tails that stay take about half of the budget.
std::uint64_t log_index::oldest_use_to_keep() const {
  std::vector<std::uint64_t> uses;
  uses.reserve(streams_.size());
  std::size_t bytes = 1;
  for (const auto& [key, records] : streams_) {
    uses.push_back(records.used);
    bytes += entry_bytes + key.size() + sizeof(run);
  }
  const std::size_t kept = uses.size() * (cache_bytes_ / 2) / bytes;
  if (kept >= uses.size()) {
    return 0;
  }
  std::ranges::nth_element(uses, uses.begin() + static_cast<std::ptrdiff_t>(kept), std::greater{});
  return uses[kept] + 1;
}

void log_index::set_budget(std::size_t bytes) {
  if (std::exchange(cache_bytes_, bytes) != bytes) {
    shed_at_bytes_ = bytes;
  }
}

void log_index::shed() {
  // A load that was sent before a checkpoint must not stand in for what that checkpoint changed.
  if (bytes_ < shed_at_bytes_ || (loading_since_ && loading_since_ != saved_)) {
    return;
  }
  bytes_ = 0;
  last_used_ = {};
  absl::erase_if(streams_, [oldest = oldest_use_to_keep()](const auto& each) {
    return each.second.used < oldest && !each.second.changed && !each.second.watched;
  });
  for (auto& [key, records] : streams_) {
    records.keep_only_tail();
    bytes_ += entry_bytes + key.size() + records.recent.size() * sizeof(run);
  }
  absl::erase_if(rows_, [&](const auto& each) { return !changed_rows_.contains(each.first); });
  bytes_ += rows_.size() * entry_bytes;
  shed_at_bytes_ = std::max(cache_bytes_, bytes_ + cache_bytes_ / 2);
}

}  // namespace quipu
