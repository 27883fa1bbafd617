#pragma once

#include <variant>

#include "messages/flow/terms.hpp"

// What a run's records hold. A value is JSON text, and a ticket is a Ticket's text or empty.

namespace quipu::flow {

/// The due time of what has none.
inline constexpr log_time never = log_time::max();

/// The position of a call that does not exist.
inline constexpr std::uint32_t unawaited = UINT32_MAX;

namespace events {

struct started {
  std::string value;
  std::string ticket;
  std::string key;
  std::string version;
  /// Of the request that began the run.
  std::string token;
  /// For a child: its parent's tag, the call there that awaits it, and the transaction it joins.
  std::string parent;
  std::uint32_t position = unawaited;
  std::string transaction;
  log_time time{};
  seqnum seq{};
};

struct opened {
  std::uint32_t position = 0;
  operation_kind kind{};
  std::string name;
  /// An object's key, a receipt, or a child's id.
  std::string key;
  std::string value;
  std::string transaction;
  std::string ticket;
  log_time due = never;
};

/// Try `number` of a body is to be made.
struct run {
  std::uint32_t position = 0;
  std::uint32_t number = 0;
  seqnum seq{};
};

struct wait {
  std::uint32_t position = 0;
  fault why;
  log_time due = never;
};

struct done {
  std::uint32_t position = 0;
  /// Empty in a delivery to the execution that sent it.
  std::string value;
  std::string ticket;
  /// The attempt that sent it, or 0.
  std::uint32_t number = 0;
};

struct failed {
  std::uint32_t position = 0;
  fault why;
  std::string ticket;
};

// Workers are sent none of the rest.

struct attempted {
  std::string version;
  /// The worker goes on with the execution that it kept.
  bool continues = false;
  log_time time{};
};

/// To any status but `running`.
struct moved {
  run_status status{};
  fault why;
  /// When a run that crashed is executed again.
  log_time due = never;
  std::string value;
  std::string ticket;
  /// Empty to keep the run's.
  std::string version;
  log_time time{};
};

struct signalled {
  std::string name;
  std::string value;
  std::string ticket;
  std::string token;
};

struct cancelled {};

/// Shares an entry with an operation's change to stores and queues. Its `done` follows.
struct applied {
  std::uint32_t position = 0;
  std::string value;
};

}  // namespace events

using event = std::variant<events::started, events::opened, events::run, events::wait, events::done,
                           events::failed, events::attempted, events::moved, events::signalled,
                           events::cancelled, events::applied>;

inline constexpr auto event_names =
    std::to_array<std::string_view>({"started", "opened", "run", "wait", "done", "failed"});

/// Whether it is a part of the history that workers are sent.
inline bool is_visible(const event& each) {
  return each.index() < event_names.size();
}

/// At least how many bytes it takes in a message.
std::size_t size_of(const event& each);

}  // namespace quipu::flow
