#include "storage/block_buffer.hpp"

#include <bit>
#include <cstring>

#include <sys/mman.h>

#include "messages/limits.hpp"
#include "storage/file_system.hpp"

namespace quipu {

constexpr std::size_t huge_page_bytes = 2_MiB;
constexpr std::size_t largest_scattered_bytes = 128_KiB;

// A large write from a huge page reaches the device in one piece rather than in one for each 4 KiB,
// which doubles what some virtual disks take.
std::span<char> block_buffer::take(std::size_t size) {
  if (size > capacity_) {
    const std::size_t alignment = size > largest_scattered_bytes ? huge_page_bytes : block_bytes;
    capacity_ = std::max(std::bit_ceil(size), alignment);
    memory_.reset(static_cast<char*>(std::aligned_alloc(alignment, capacity_)));
    if (!memory_) {
      throw std::bad_alloc{};
    }
    if (alignment == huge_page_bytes) {
      // The allocator may have handed out memory that small pages already back.
      ::madvise(memory_.get(), capacity_, MADV_DONTNEED);
      ::madvise(memory_.get(), capacity_, MADV_HUGEPAGE);
    }
  }
  return {memory_.get(), size};
}

std::string_view block_buffer::zeros(std::size_t size) {
  std::memset(take(size).data(), 0, size);
  return {memory_.get(), size};
}

}  // namespace quipu
