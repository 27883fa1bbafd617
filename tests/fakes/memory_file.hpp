#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace quipu {

/// The bytes of one file in memory, and which of them a power cut could still take.
class memory_file {
public:
  std::uint64_t size() const { return size_; }
  /// Everything from here on is zero, and takes no memory.
  std::uint64_t written_size() const { return bytes_.size(); }

  std::size_t read(std::uint64_t offset, std::span<char> into) const;
  void write(std::uint64_t offset, std::string_view bytes);
  void extend(std::uint64_t size);
  void sync();
  /// Each unsynced write is dropped, kept, or torn at 512-byte sectors, in any order.
  void lose_power(std::mt19937_64& random);
  void flip_bit(std::uint64_t bit);
  /// Prefers a byte that is not zero, since padding is most of some files.
  void flip_random_bit(std::mt19937_64& random);

private:
  struct unsynced_write {
    std::uint64_t offset;
    std::string before;
    std::string after;
  };

  void put(std::uint64_t offset, std::string_view bytes);
  void tear(const unsynced_write& torn, std::mt19937_64& random);

  std::string bytes_;
  std::uint64_t size_ = 0;
  std::uint64_t synced_size_ = 0;
  std::vector<unsynced_write> unsynced_;
};

}  // namespace quipu
