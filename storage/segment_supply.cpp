#include "storage/segment_supply.hpp"

namespace quipu {
namespace {

/// An append that needs the disk meanwhile waits for a whole step.
constexpr std::uint64_t zeroing_step_bytes = 128_KiB;

std::string unfinished_path() {
  return segment_folder + "/next";
}

}  // namespace

segment_supply::segment_supply(file_system& files, std::uint64_t segment_bytes, std::uint64_t seed)
    : files_{files}, segment_bytes_{segment_bytes}, salts_{seed} {}

void segment_supply::resume(const std::vector<segment>& spares, std::uint64_t next_number) {
  const std::scoped_lock lock{mutex_};
  for (const auto& found : spares) {
    spares_.push_back({found, segment_bytes_});
  }
  has_spare_ = !spares_.empty();
  next_number_ = next_number;
}

result<> segment_supply::stock() {
  const std::scoped_lock lock{mutex_};
  return create_if_none();
}

result<segment> segment_supply::take() {
  const std::scoped_lock lock{mutex_};
  return create_if_none().map([&] {
    const segment taken = spares_.front().name;
    spares_.pop_front();
    has_spare_ = !spares_.empty();
    return taken;
  });
}

result<> segment_supply::give_back(const segment& freed, std::uint64_t used_bytes) {
  const auto size =
      files_.open(freed.path(), open_mode::read).and_then([](std::unique_ptr<file> opened) {
        return opened->size();
      });
  if (const std::scoped_lock lock{mutex_}; size == segment_bytes_ && spares_.size() < max_spares) {
    return enlist(freed.path(), used_bytes);
  }
  return remove_from_journal(files_, freed.path());
}

result<bool> segment_supply::zero_some() {
  const std::scoped_lock lock{mutex_};
  if (spares_.empty() || spares_.front().written_bytes >= segment_bytes_) {
    return false;
  }
  spare& next = spares_.front();
  const auto zeros =
      zeros_.zeros(std::min(zeroing_step_bytes, segment_bytes_ - next.written_bytes));
  const auto written =
      files_.open(next.name.path(), open_mode::direct).and_then([&](std::unique_ptr<file> opened) {
        return opened->write_and_sync(next.written_bytes, zeros);
      });
  if (!written) {
    // Zeros that are still on their way must not land on frames. The number is never used again.
    std::ignore = files_.remove(next.name.path());
    spares_.pop_front();
    has_spare_ = !spares_.empty();
    return fail(written.error());
  }
  next.written_bytes += zeros.size();
  return true;
}

result<> segment_supply::create_if_none() {
  if (!spares_.empty()) {
    return {};
  }
  // Trying regardless would take the last of the space from the tables, if only for a moment.
  if (files_.free_bytes().value_or(segment_bytes_) < segment_bytes_) {
    return fail(error_code::no_space, "the disk has no room for another journal segment");
  }
  auto created =
      files_.open(unfinished_path(), open_mode::write)
          .and_then([&](std::unique_ptr<file> opened) {
            return opened->allocate(segment_bytes_).and_then([&] { return opened->sync(); });
          })
          .and_then([&] { return enlist(unfinished_path(), 0); });
  if (!created) {
    std::ignore = files_.remove(unfinished_path());
  }
  return created;
}

result<> segment_supply::enlist(const std::string& path, std::uint64_t written_bytes) {
  const segment named{next_number_++, salts_()};
  auto renamed = files_.rename(path, named.path()).and_then([&] {
    return files_.sync_folder(segment_folder);
  });
  if (!renamed) {
    std::ignore = files_.remove(named.path());
    return renamed;
  }
  spares_.push_back({named, written_bytes});
  has_spare_ = true;
  return {};
}

}  // namespace quipu
