#include "storage/journal.hpp"

#include "storage/archiver.hpp"
#include "storage/scrubber.hpp"

namespace quipu {
namespace {

/// The spares, the segment that was being written, and the one before. Any more that are not in the
/// catalog go there directly, so that their frames are never all in memory.
constexpr std::size_t segments_kept_in_memory = segment_supply::max_spares + 2;

std::vector<frame_key> distinct(std::vector<frame_key> keys) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

}  // namespace

struct journal::parts {
  parts(file_system& disk, table_store& tables, const journal_options& options)
      : files{disk},
        segment_bytes{round_up(std::max(options.segment_bytes, 2 * block_bytes), block_bytes)},
        reserve_bytes{options.reserve_bytes},
        devices{disk, options},
        directory{devices, tables},
        supply{disk, segment_bytes, options.seed},
        archiving{devices, directory, writer, supply, options} {}

  result<> open() {
    return files.make_folder(segment_folder)
        .and_then([&] { return files.sync_folder(segment_folder); })
        .and_then([&] { return archiving.open(); })
        .and_then([&] { return directory.open(segments_kept_in_memory); })
        .and_then([&](const std::vector<segment>& newest) { return writer.resume(newest); })
        .and_then([&](const std::vector<segment>& spares) {
          supply.resume(spares, directory.unused_number());
          return catch_up_fully();
        });
  }

  /// Only a newer format is a reason not to start: `maintain` tries the rest again.
  result<> catch_up_fully() {
    result<bool> worked = true;
    while (worked.value_or(false)) {
      worked = directory.catch_up();
    }
    return worked || worked.error().code != error_code::invalid ? result<>{} : fail(worked.error());
  }

  result<> check_open() const {
    const auto failure = writer.status().failure;
    return failure ? fail(*failure) : result<>{};
  }

  /// In order of urgency.
  result<bool> maintain() {
    if (!supply.has_spare() && supply.stock()) {
      return true;
    }
    auto worked = directory.catch_up();
    if (worked == false) {
      worked = reclaiming.free_one();
    }
    if (worked == false) {
      worked = reclaiming.rewrite_some();
    }
    if (worked == false && writer.writes_small_groups()) {
      worked = supply.zero_some();
    }
    return worked == false ? directory.catalogued().compact_if_due() : worked;
  }

  file_system& files;
  const std::uint64_t segment_bytes;
  const std::uint64_t reserve_bytes;
  tiers devices;
  frame_directory directory;
  segment_supply supply;
  frame_reader reader{devices, directory};
  appender writer{files, supply, directory.recent(), segment_bytes};
  std::atomic<bool> low = false;

  /// Held to change the catalog, and to use what follows.
  std::mutex keeping;
  reclaimer reclaiming{devices, tier::own, directory, writer, supply};
  scrubber scrubbing{devices, directory, reader, writer};
  archiver archiving;
};

journal::journal(std::unique_ptr<parts> opened) : parts_{std::move(opened)} {}

journal::~journal() = default;

result<std::shared_ptr<journal>> journal::open(file_system& files, table_store& tables,
                                               journal_options options) {
  auto opened = std::make_unique<parts>(files, tables, options);
  return opened->open().map(
      [&] { return std::shared_ptr<journal>{new journal{std::move(opened)}}; });
}

result<> journal::append(std::span<const frame> frames) {
  return parts_->writer.append(frames);
}

result<> journal::reopen() {
  return parts_->writer.reopen();
}

result<buffer> journal::read(const frame_key& key) {
  return parts_->reader.read(key);
}

result<std::vector<listed_frame>> journal::list(const key_range& range, std::size_t limit) {
  return parts_->reader.list(range, limit);
}

result<std::optional<frame_key>> journal::last_in(const key_range& range) {
  const auto pin = parts_->directory.pin();
  return parts_->directory.last_in(range);
}

bool journal::empty() {
  const auto first = list({}, 1);
  return first && first->empty();
}

std::vector<frame_key> journal::damaged() const {
  return parts_->reader.damaged();
}

std::uint64_t journal::take_damage_count() {
  return parts_->reader.take_damage_count();
}

journal_status journal::status() const {
  journal_status status = parts_->writer.status();
  status.opening += parts_->directory.rebuilds();
  return status;
}

result<journal_space> journal::space() {
  return parts_->files.free_bytes().map([&](std::uint64_t free) {
    const std::uint64_t margin = parts_->low ? parts_->segment_bytes : 0;
    const bool out_of_segments = !parts_->supply.has_spare() && free < parts_->segment_bytes;
    const bool low = free <= parts_->reserve_bytes + margin || out_of_segments;
    parts_->low = low;
    return journal_space{free, low};
  });
}

result<std::uint64_t> journal::usage() {
  return list_segments(parts_->files).map(total_bytes);
}

std::optional<archive_usage> journal::archived() {
  if (!parts_->devices.has_archive()) {
    return std::nullopt;
  }
  const std::scoped_lock lock{parts_->keeping};
  return archive_usage{parts_->devices.archived().size(), total_bytes(parts_->devices.archived())};
}

std::size_t journal::lost_segments() {
  const std::scoped_lock lock{parts_->keeping};
  return parts_->directory.lost_segments();
}

bool journal::has_room_to_mend(const frame_key& key) {
  const auto pin = parts_->directory.pin();
  const auto at = parts_->directory.find(key).value_or(std::nullopt);
  const bool elsewhere = at && (parts_->devices.tier_of(at->segment) == tier::archive ||
                                parts_->directory.is_lost(*at));
  return !elsewhere ||
         parts_->files.free_bytes().value_or(0) > parts_->reserve_bytes + parts_->segment_bytes;
}

result<bool> journal::maintain() {
  const std::scoped_lock lock{parts_->keeping};
  return parts_->check_open().and_then([&] { return parts_->maintain(); });
}

result<bool> journal::archive() {
  const std::scoped_lock lock{parts_->keeping};
  const bool possible = parts_->devices.has_archive() && parts_->directory.is_sound();
  return possible ? parts_->archiving.step() : false;
}

result<> journal::replace(std::span<const frame> frames) {
  std::vector<frame_key> keys;
  std::ranges::transform(frames, std::back_inserter(keys), &frame::key);
  const std::scoped_lock lock{parts_->keeping};
  return append(frames).map([&] {
    parts_->reader.forget_damage(keys);
    // If this fails, the old frames are released when the new ones are catalogued.
    std::ignore = parts_->directory.uncatalog(distinct(keys));
  });
}

result<> journal::drop(std::span<const frame_key> keys) {
  const std::scoped_lock lock{parts_->keeping};
  return parts_->check_open()
      .and_then([&] {
        return parts_->directory.uncatalog(distinct({keys.begin(), keys.end()}));
      })
      .map([&] {
        parts_->directory.recent().erase(keys);
        parts_->reader.forget_damage(keys);
      });
}

result<scrub_progress> journal::scrub(std::size_t bytes) {
  const std::scoped_lock lock{parts_->keeping};
  return parts_->scrubbing.step(bytes);
}

}  // namespace quipu
