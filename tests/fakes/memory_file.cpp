#include "tests/fakes/memory_file.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace quipu {
namespace {

constexpr std::uint64_t sector_bytes = 512;

}  // namespace

std::size_t memory_file::read(std::uint64_t offset, std::span<char> into) const {
  if (offset >= size_ || into.empty()) {
    return 0;
  }
  const std::size_t count = std::min<std::uint64_t>(into.size(), size_ - offset);
  const std::size_t copied = offset < bytes_.size() ? bytes_.copy(into.data(), count, offset) : 0;
  std::memset(into.data() + copied, 0, count - copied);
  return count;
}

void memory_file::write(std::uint64_t offset, std::string_view bytes) {
  std::string before(bytes.size(), '\0');
  read(offset, before);
  unsynced_.push_back({offset, std::move(before), std::string{bytes}});
  put(offset, bytes);
}

void memory_file::extend(std::uint64_t size) {
  size_ = std::max(size_, size);
}

void memory_file::sync() {
  unsynced_.clear();
  synced_size_ = size_;
}

void memory_file::lose_power(std::mt19937_64& random) {
  for (const auto& undone : std::views::reverse(unsynced_)) {
    put(undone.offset, undone.before);
  }
  if (random() % 2 == 0) {
    size_ = synced_size_;
    bytes_.resize(std::min<std::uint64_t>(bytes_.size(), size_));
  }
  std::ranges::shuffle(unsynced_, random);
  for (const auto& each : unsynced_) {
    if (const auto fate = random() % 4; fate == 0) {
      put(each.offset, each.after);
    } else if (fate != 1) {
      tear(each, random);
    }
  }
  sync();
}

void memory_file::flip_bit(std::uint64_t bit) {
  char byte = 0;
  if (read(bit / 8, {&byte, 1}) == 1) {
    byte = static_cast<char>(byte ^ (1 << (bit % 8)));
    put(bit / 8, {&byte, 1});
  }
}

void memory_file::flip_random_bit(std::mt19937_64& random) {
  std::uint64_t bit = 0;
  for (int tries = 0; tries < 256; ++tries) {
    bit = random() % (bytes_.size() * 8);
    if (bytes_[bit / 8] != '\0') {
      break;
    }
  }
  flip_bit(bit);
}

void memory_file::put(std::uint64_t offset, std::string_view bytes) {
  bytes_.resize(std::max<std::uint64_t>(bytes_.size(), offset + bytes.size()));
  bytes.copy(bytes_.data() + offset, bytes.size());
  extend(bytes_.size());
}

void memory_file::tear(const unsynced_write& torn, std::mt19937_64& random) {
  const std::uint64_t one_lost_in = 2 + random() % 8;
  const std::string_view bytes = torn.after;
  for (std::size_t done = 0; done < bytes.size();) {
    const auto sector = bytes.substr(done, sector_bytes - (torn.offset + done) % sector_bytes);
    if (random() % one_lost_in != 0) {
      put(torn.offset + done, sector);
    }
    done += sector.size();
  }
}

}  // namespace quipu
