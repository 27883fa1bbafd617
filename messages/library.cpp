#include "messages/library.hpp"

#include <fmt/format.h>

namespace quipu {

std::string_view name_of(library which) {
  static constexpr std::array<std::string_view, libraries.size()> names{"store", "queue", "flow",
                                                                        "relay"};
  return names.at(raw(which));
}

std::string library_book(library owner, std::string_view name) {
  return fmt::format("{}:{}", name_of(owner), name);
}

}  // namespace quipu
