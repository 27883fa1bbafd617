#include "storage/appender.hpp"

namespace quipu {
namespace {

constexpr std::uint64_t small_group_bytes = 64_KiB;

}  // namespace

result<std::vector<segment>> appender::resume(const std::vector<segment>& uncatalogued) {
  std::vector<std::uint64_t> used_bytes;
  std::size_t begun = 0;
  for (const auto& name : uncatalogued) {
    const auto contents = scan_segment(files_, name);
    if (!contents) {
      return fail(contents.error());
    }
    recent_.add(contents->frames);
    used_bytes.push_back(contents->used_bytes);
    begun = contents->frames.empty() ? begun : used_bytes.size();
  }
  for (std::size_t index = 0; index + 1 < begun; ++index) {
    recent_.close(uncatalogued[index], used_bytes[index]);
  }
  if (begun > 0) {
    auto last = open_segment::open(files_, uncatalogued[begun - 1], used_bytes[begun - 1]);
    if (!last) {
      return fail(last.error());
    }
    head_ = std::move(*last);
    status_.segment = head_->name().number;
  }
  return std::vector<segment>{uncatalogued.begin() + std::ptrdiff_t(begun), uncatalogued.end()};
}

result<> appender::append(std::span<const frame> frames) {
  const std::scoped_lock lock{writing_};
  return write(frames);
}

result<> appender::relocate(std::vector<frame> frames) {
  const std::scoped_lock lock{writing_};
  std::erase_if(frames, [&](const frame& each) { return recent_.find(each.key).has_value(); });
  return write(frames);
}

result<> appender::reopen() {
  const std::scoped_lock lock{writing_};
  if (auto erased = head_ ? head_->erase_failed_group(files_, staging_) : result<>{}; !erased) {
    return erased;
  }
  {
    const std::scoped_lock reporting{reporting_};
    status_.opening += 1;
    status_.failure.reset();
  }
  return lacks_segment_ ? supply_.stock() : result<>{};
}

journal_status appender::status() const {
  const std::scoped_lock lock{reporting_};
  return status_;
}

bool appender::writes_small_groups() const {
  return group_bytes_ < small_group_bytes;
}

result<> appender::write(std::span<const frame> frames) {
  if (status_.failure) {
    return fail(*status_.failure);
  }
  while (!frames.empty()) {
    // Lacking room is no failed write: reclaiming, which is the way out of it, may go on.
    if (auto room = make_room(frames.front()); !room) {
      return room;
    }
    const auto placed = head_->write_group(frames, staging_);
    if (!placed) {
      const std::scoped_lock lock{reporting_};
      status_.failure = placed.error();
      return fail(placed.error());
    }
    recent_.add(*placed);
    group_bytes_ = (7 * group_bytes_ + head_->used_bytes() - placed->front().at.offset) / 8;
    frames = frames.subspan(placed->size());
  }
  return {};
}

result<> appender::make_room(const frame& next) {
  if (head_ && head_->fits(next)) {
    return {};
  }
  if (!head_ || head_->used_bytes() > 0) {
    auto begun = begin_segment();
    lacks_segment_ = !begun;
    if (!begun) {
      return begun;
    }
  }
  return head_->grow_to(std::max(segment_bytes_, frame_bytes(next.bytes.size())));
}

result<> appender::begin_segment() {
  return supply_.take().and_then([&](const segment& name) {
    if (head_) {
      recent_.close(head_->name(), head_->used_bytes());
      head_.reset();
    }
    {
      const std::scoped_lock lock{reporting_};
      status_.segment = name.number;
    }
    return open_segment::open(files_, name, 0)
        .map([&](open_segment opened) { head_ = std::move(opened); })
        .or_else([&](const error& /*why*/) { recent_.close(name, 0); });
  });
}

}  // namespace quipu
