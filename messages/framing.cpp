#include "messages/framing.hpp"

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "messages/limits.hpp"

namespace quipu {

frame_header header_for(const message& body) {
  frame_header header{};
  auto* bytes = reinterpret_cast<unsigned char*>(header.data());
  boost::endian::store_little_u64(bytes, body.type());
  boost::endian::store_little_u64(bytes + 8, body.size());
  return header;
}

result<announced_frame> parse_header(const frame_header& header) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(header.data());
  const announced_frame frame{boost::endian::load_little_u64(bytes),
                              boost::endian::load_little_u64(bytes + 8)};
  if (frame.size > limits::message_bytes) {
    return fail(error_code::too_large, fmt::format("a frame of {} bytes is over the limit of {}",
                                                   frame.size, limits::message_bytes));
  }
  return frame;
}

}  // namespace quipu
