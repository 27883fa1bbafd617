#pragma once

#include <optional>
#include <string>

#include "messages/message.hpp"

// A record's data starts with the format, a letter for its kind, and whether a patch creates.

namespace quipu::stores {

inline constexpr char record_format = 1;
inline constexpr std::size_t prefix_bytes = 3;

inline std::string prefixed(char letter, std::string_view body, bool creates = false) {
  std::string data;
  data.reserve(prefix_bytes + body.size());
  data.append({record_format, letter, static_cast<char>(creates)}).append(body);
  return data;
}

inline char letter_of(std::string_view data) {
  return data.size() >= prefix_bytes && data[0] == record_format ? data[1] : '\0';
}

template <class Root, class Read>
auto decoded(std::string_view data, char letter, Read read)
    -> decltype(read(typename Root::Reader{})) {
  if (letter_of(data) != letter) {
    return std::nullopt;
  }
  try {
    const auto body =
        message::checked(capnp::typeId<Root>(), buffer::copy_of(data.substr(prefix_bytes)));
    return body ? read(body->template as<Root>()) : std::nullopt;
  } catch (const kj::Exception&) {
    return std::nullopt;
  }
}

}  // namespace quipu::stores
