#pragma once

#include <string>
#include <string_view>

#include <boost/endian/conversion.hpp>

#include "messages/ids.hpp"

namespace quipu {

/// Joins text, ids and numbers into a table's key. Numbers are big-endian, so keys sort as they do.
template <class... Parts>
std::string row_key(const Parts&... parts) {
  std::string key;
  const auto add = [&]<class Part>(const Part& part) {
    if constexpr (std::is_enum_v<Part> || std::is_integral_v<Part>) {
      const auto ordered = boost::endian::native_to_big(part);
      key.append(reinterpret_cast<const char*>(&ordered), sizeof ordered);
    } else {
      key.append(part);
    }
  };
  (add(parts), ...);
  return key;
}

/// Removes from the front of `key` a number or id that `row_key` put there.
template <class Part>
Part take(std::string_view& key) {
  Part ordered{};
  key.remove_prefix(key.copy(reinterpret_cast<char*>(&ordered), sizeof ordered));
  return boost::endian::big_to_native(ordered);
}

}  // namespace quipu
