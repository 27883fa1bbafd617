#include "storage/catalog.hpp"

#include "storage/row_key.hpp"

namespace quipu {
namespace {

const std::string table_name = "catalog";
constexpr std::string_view frame_prefix = "f";
constexpr std::string_view segment_prefix = "s";
constexpr std::size_t erased_rows_per_compaction = 100'000;

std::string row_of(const frame_key& key) {
  return row_key(frame_prefix, key.lane.color, key.lane.term, key.lane.shard, key.number);
}

std::string row_of(const segment& name) {
  return row_key(segment_prefix, name.number, name.salt);
}

std::string value_of(const location& at) {
  return row_key(at.segment.number, at.segment.salt, at.offset, at.size, at.records);
}

frame_key key_in(std::string_view row) {
  row.remove_prefix(frame_prefix.size());
  return {{take<color_id>(row), take<term_id>(row), take<shard_id>(row)}, take<std::uint32_t>(row)};
}

segment take_segment(std::string_view& bytes) {
  return {take<std::uint64_t>(bytes), take<std::uint64_t>(bytes)};
}

location location_in(std::string_view value) {
  return {take_segment(value), take<std::uint64_t>(value), take<std::uint32_t>(value),
          take<std::uint32_t>(value)};
}

}  // namespace

result<std::unique_ptr<catalog>> catalog::open(table_store& tables) {
  return tables.open(table_name).and_then([](std::unique_ptr<table> rows) {
    std::unique_ptr<catalog> opened{new catalog{std::move(rows)}};
    return opened->load_segments().map([&] { return std::move(opened); });
  });
}

result<> catalog::destroy(table_store& tables) {
  return tables.destroy(table_name);
}

result<std::optional<location>> catalog::find(const frame_key& key) {
  const auto value = table_->get(row_of(key));
  if (!value) {
    return noted(value.error());
  }
  return *value ? std::optional{location_in(**value)} : std::nullopt;
}

result<std::vector<located_frame>> catalog::list(const key_range& range, std::size_t limit) {
  std::vector<located_frame> frames;
  const std::string last = row_of(range.last);
  const auto rows = table_->scan();
  rows->seek(row_of(range.first));
  for (; frames.size() < limit && rows->valid() && rows->key() <= last; rows->next()) {
    frames.push_back({key_in(rows->key()), location_in(rows->value())});
  }
  if (const auto status = rows->status(); !status) {
    return noted(status.error());
  }
  return frames;
}

// Going back from an empty range would walk over every erased row before it, and a seal mostly asks
// for ranges that are not catalogued yet.
result<std::optional<frame_key>> catalog::last_in(const key_range& range) {
  if (const auto first = list(range, 1); !first || first->empty()) {
    return first.map([](const auto&) { return std::optional<frame_key>{}; });
  }
  const auto rows = table_->scan();
  rows->seek_before(row_of(range.last) + '\0');
  if (const auto status = rows->status(); !status) {
    return noted(status.error());
  }
  const bool found = rows->valid() && rows->key() >= row_of(range.first);
  return found ? std::optional{key_in(rows->key())} : std::nullopt;
}

result<> catalog::add(const segment& closed, const segment_contents& contents) {
  // A write that was reported as failed may have taken effect.
  if (segments_.contains(closed)) {
    return {};
  }
  edit changes;
  segment_space& space = changes.segments[closed] = {.used_bytes = contents.used_bytes};
  for (const auto& [key, at] : contents.frames) {
    if (const auto released = release(key, changes); !released) {
      return fail(released.error());
    }
    changes.rows.push_back({row_of(key), value_of(at)});
    space.live_bytes += frame_bytes(at.size);
  }
  return commit(std::move(changes));
}

result<> catalog::erase(std::span<const frame_key> keys) {
  if (stuck_) {
    return fail(error_code::io_failed, "the journal's catalog has to be reopened");
  }
  edit changes;
  for (const auto& key : keys) {
    const auto released = release(key, changes);
    if (!released) {
      return fail(released.error());
    }
    if (*released) {
      changes.rows.push_back({row_of(key), std::nullopt});
      erased_ = erased_rows_++ == 0
                    ? key_range{key, key}
                    : key_range{std::min(key, erased_.first), std::max(key, erased_.last)};
    }
  }
  return changes.rows.empty() ? result<>{} : commit(std::move(changes));
}

result<> catalog::forget(const segment& freed) {
  return commit({.rows = {{row_of(freed), std::nullopt}}}).map([&] { segments_.erase(freed); });
}

bool catalog::compact_if_due() {
  if (erased_rows_ < erased_rows_per_compaction) {
    return false;
  }
  erased_rows_ = 0;
  table_->compact(row_of(erased_.first), row_of(after(erased_.last)));
  return true;
}

result<> catalog::load_segments() {
  const auto rows = table_->scan();
  for (rows->seek(segment_prefix); rows->within(segment_prefix); rows->next()) {
    auto key = rows->key().substr(segment_prefix.size());
    auto value = rows->value();
    segments_[take_segment(key)] = {take<std::uint64_t>(value), take<std::uint64_t>(value)};
  }
  return rows->status();
}

result<bool> catalog::release(const frame_key& key, edit& changes) {
  return find(key).and_then([&](const std::optional<location>& at) -> result<bool> {
    if (!at) {
      return false;
    }
    const auto holder = segments_.find(at->segment);
    if (holder != segments_.end()) {
      auto& space = changes.segments.insert(*holder).first->second;
      if (space.live_bytes >= frame_bytes(at->size)) {
        space.live_bytes -= frame_bytes(at->size);
        return true;
      }
    }
    return noted({error_code::damaged, "the catalog's frames and segments disagree"});
  });
}

result<> catalog::commit(edit changes) {
  for (const auto& [name, space] : changes.segments) {
    changes.rows.push_back({row_of(name), row_key(space.used_bytes, space.live_bytes)});
  }
  if (const auto written = table_->write(changes.rows); !written) {
    stuck_ = true;
    return noted(written.error());
  }
  for (const auto& [name, space] : changes.segments) {
    segments_[name] = space;
  }
  return {};
}

tl::unexpected<error> catalog::noted(error why) {
  if (why.code == error_code::damaged) {
    corrupt_ = true;
  }
  return fail(std::move(why));
}

}  // namespace quipu
