#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "messages/message.hpp"

// A client's connection to a node's HTTP port starts with `connection_preface`, which no HTTP
// request does. From then on, each side sends messages, each after a `frame_header`.

namespace quipu {

/// The digit is the protocol's version.
inline constexpr std::string_view connection_preface{"\0QUIPU1\n", 8};

/// The message's type id and then its size in bytes, as little-endian 64-bit numbers.
using frame_header = std::array<char, 16>;

frame_header header_for(const message& body);

struct announced_frame {
  std::uint64_t type = 0;
  std::size_t size = 0;
};

/// Refuses a size over `limits::message_bytes`, so nothing is allocated for it.
result<announced_frame> parse_header(const frame_header& header);

}  // namespace quipu
