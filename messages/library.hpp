#pragma once

#include <array>
#include <string>
#include <string_view>

#include "messages/logbook.hpp"
#include "messages/message.hpp"

namespace quipu {

/// What is built on the log. Each has a client half, which works through a session, and an actor.
enum class library : std::uint8_t { store, queue, flow, relay };

inline constexpr std::array libraries{library::store, library::queue, library::flow,
                                      library::relay};

std::string_view name_of(library which);

/// Whether a color's calls all go to one node, its steward. Safety never rests on there being one.
constexpr bool needs_steward(library which) {
  return which != library::store;
}

/// As in `store:users`. Users cannot spell such a name, so their requests cannot reach the book.
std::string library_book(library owner, std::string_view name);

inline bool is_library_book(std::string_view book) {
  return book.find(':') != std::string_view::npos;
}

/// A request to a library's actor. It is sent again after a lost connection, so it must be harmless
/// to repeat; what has to happen once, and in order, is an entry of the caller's own session.
struct library_call {
  library to{};
  message request;
  quipu::consistency consistency;
  /// How long the actor may hold the call while it has nothing to say.
  duration wait{};
  /// It may change something, so its outcome is unknown if it was sent and is not answered.
  bool writes = false;
};

struct library_reply {
  message body;
  quipu::ticket ticket;
};

}  // namespace quipu
