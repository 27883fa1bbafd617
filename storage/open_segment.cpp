#include "storage/open_segment.hpp"

namespace quipu {
namespace {

/// Bounds the staging memory, but for a single frame that is larger.
constexpr std::uint64_t group_bytes = 8_MiB;

}  // namespace

result<open_segment> open_segment::open(file_system& files, const segment& name,
                                        std::uint64_t used_bytes) {
  open_segment head;
  head.name_ = name;
  head.used_bytes_ = used_bytes;
  return files.open(name.path(), open_mode::direct)
      .and_then([&](std::unique_ptr<file> opened) {
        head.file_ = std::move(opened);
        return head.file_->size();
      })
      .map([&](std::uint64_t size) {
        head.capacity_ = size / block_bytes * block_bytes;
        return std::move(head);
      });
}

bool open_segment::fits(const frame& next) const {
  return used_bytes_ + frame_bytes(next.bytes.size()) <= capacity_;
}

result<> open_segment::grow_to(std::uint64_t bytes) {
  const std::uint64_t capacity = round_up(bytes, block_bytes);
  if (capacity <= capacity_) {
    return {};
  }
  return file_->allocate(capacity).and_then([&] { return file_->sync(); }).map([&] {
    capacity_ = capacity;
  });
}

result<std::vector<located_frame>> open_segment::write_group(std::span<const frame> frames,
                                                             block_buffer& staging) {
  auto placed = place(frames);
  const std::size_t filled = placed.back().at.end() - used_bytes_;
  const auto group = staging.take(round_up(filled, block_bytes));
  for (std::size_t index = 0; index < placed.size(); ++index) {
    encode_frame(frames[index], placed[index].at, &group[placed[index].at.offset - used_bytes_]);
  }
  std::memset(group.data() + filled, 0, group.size() - filled);
  if (auto synced = file_->write_and_sync(used_bytes_, {group.data(), group.size()}); !synced) {
    failed_bytes_ = group.size();
    return fail(synced.error());
  }
  used_bytes_ += group.size();
  return placed;
}

result<> open_segment::erase_failed_group(file_system& files, block_buffer& staging) {
  if (failed_bytes_ == 0) {
    return {};
  }
  return files.open(name_.path(), open_mode::direct)
      .and_then([&](std::unique_ptr<file> opened) {
        file_ = std::move(opened);
        return file_->write(used_bytes_, staging.zeros(failed_bytes_));
      })
      .and_then([&] { return file_->sync(); })
      .map([&] { failed_bytes_ = 0; });
}

std::vector<located_frame> open_segment::place(std::span<const frame> frames) const {
  ensure(fits(frames.front()), "a group's first frame fits its segment");
  const std::uint64_t limit = std::min(capacity_, used_bytes_ + group_bytes);
  std::vector<located_frame> placed;
  placed.reserve(frames.size());
  std::uint64_t offset = used_bytes_;
  for (const auto& each : frames) {
    const location at{name_, offset, static_cast<std::uint32_t>(each.bytes.size()), each.records};
    if (at.end() > limit && !placed.empty()) {
      break;
    }
    placed.push_back({each.key, at});
    offset = at.end();
  }
  return placed;
}

}  // namespace quipu
