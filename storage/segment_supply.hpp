#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <random>

#include "storage/block_buffer.hpp"
#include "storage/segment.hpp"

namespace quipu {

/// Keeps spare segments allocated and named, so that moving on to one costs an append nothing.
/// Safe to use from several threads.
class segment_supply {
public:
  static constexpr std::size_t max_spares = 2;

  segment_supply(file_system& files, std::uint64_t segment_bytes, std::uint64_t seed);

  /// Takes over the empty segments that an earlier process left. All others are below
  /// `next_number`.
  void resume(const std::vector<segment>& spares, std::uint64_t next_number);
  bool has_spare() const { return has_spare_; }
  /// Makes a spare if there is none.
  result<> stock();
  /// Segments come in the order of their numbers.
  result<segment> take();
  /// Turns a segment that nothing refers to into a spare, or deletes it.
  result<> give_back(const segment& freed, std::uint64_t used_bytes);
  /// Writes the next stretch of a spare that has only been allocated, and says whether there was
  /// one. The first write to a block also updates the file's extents, which doubles a small sync.
  result<bool> zero_some();

private:
  struct spare {
    segment name;
    std::uint64_t written_bytes = 0;
  };

  result<> create_if_none();
  result<> enlist(const std::string& path, std::uint64_t written_bytes);

  file_system& files_;
  const std::uint64_t segment_bytes_;
  std::mutex mutex_;
  std::mt19937_64 salts_;
  std::uint64_t next_number_ = 1;
  std::deque<spare> spares_;
  std::atomic<bool> has_spare_ = false;
  block_buffer zeros_;
};

}  // namespace quipu
