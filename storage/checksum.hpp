#pragma once

#include <cstdint>
#include <string_view>

namespace quipu {

/// XXH3, 64 bits.
std::uint64_t checksum(std::string_view bytes, std::uint64_t seed);

/// The bytes of a header whose fields have a fixed order and no padding.
template <class Header>
std::string_view bytes_of(const Header& header) {
  static_assert(alignof(Header) == 1);
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

}  // namespace quipu
