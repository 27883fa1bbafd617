#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

namespace quipu {

/// Word-aligned bytes that copies share. Whoever allocates a buffer fills it before sharing it.
class buffer {
public:
  buffer() = default;

  /// The contents are not initialized.
  explicit buffer(std::size_t size)
      : words_{std::make_shared_for_overwrite<std::uint64_t[]>((size + 7) / 8)}, size_{size} {}

  static buffer copy_of(std::string_view bytes) {
    buffer copy{bytes.size()};
    bytes.copy(copy.data(), bytes.size());
    return copy;
  }

  char* data() { return reinterpret_cast<char*>(words_.get()); }
  const char* data() const { return reinterpret_cast<const char*>(words_.get()); }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }

  /// Forgets the bytes from `size` on. The memory stays allocated.
  void shrink(std::size_t size) { size_ = size; }

private:
  std::shared_ptr<std::uint64_t[]> words_;
  std::size_t size_ = 0;
};

}  // namespace quipu
