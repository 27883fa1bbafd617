#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>

namespace quipu {

/// Reusable memory that is aligned for direct writes.
class block_buffer {
public:
  /// The contents are not kept if the buffer has to grow.
  std::span<char> take(std::size_t size);
  std::string_view zeros(std::size_t size);

private:
  struct release {
    void operator()(char* memory) const { std::free(memory); }
  };

  std::unique_ptr<char, release> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace quipu
