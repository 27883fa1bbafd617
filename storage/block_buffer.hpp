#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

#include "messages/limits.hpp"
#include "storage/file_system.hpp"

namespace quipu {

/// Reusable memory that is aligned for direct writes.
class block_buffer {
public:
  /// The contents are not kept if the buffer has to grow.
  std::span<char> take(std::size_t size) {
    if (size > capacity_) {
      capacity_ = std::max(size, std::min(2 * capacity_, 4_MiB));
      memory_.reset(static_cast<char*>(::operator new(capacity_, alignment)));
    }
    return {memory_.get(), size};
  }

  std::string_view zeros(std::size_t size) {
    std::memset(take(size).data(), 0, size);
    return {memory_.get(), size};
  }

private:
  static constexpr std::align_val_t alignment{block_bytes};

  struct release {
    void operator()(char* memory) const { ::operator delete(memory, alignment); }
  };

  std::unique_ptr<char, release> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace quipu
