#pragma once

#include <array>
#include <string>
#include <string_view>

#include "messages/error.hpp"
#include "messages/limits.hpp"

// The words that every part of the flow library uses. Their numbers are stored and sent.

namespace quipu::flow {

/// All of a color's runs are in this book.
inline constexpr const char* runs_book = "flow:runs";
/// Then a flow's name and a slash: the tags whose records are collected after its retention.
inline constexpr std::string_view ended_prefix = "e/";

enum class run_status : std::uint8_t { pending, running, waiting, halted, done, failed, cancelled };

constexpr bool is_final(run_status status) {
  return status >= run_status::done;
}

enum class operation_kind : std::uint8_t {
  step,
  undo,
  sleep,
  signal,
  now,
  random,
  call,
  send,
  lock,
  unlock,
  begin,
  abort,
  commit,
  get,
  put,
  patch,
  merge,
  erase,
  push,
  ack,
};

/// Whether a worker runs code for it.
constexpr bool has_body(operation_kind kind) {
  return kind <= operation_kind::undo;
}

/// Whether it reaches a store or a queue.
constexpr bool is_effect(operation_kind kind) {
  return kind >= operation_kind::commit;
}

constexpr bool is_on_object(operation_kind kind) {
  return kind >= operation_kind::get && kind <= operation_kind::erase;
}

enum class command_type : std::uint8_t {
  open,
  result,
  failure,
  suspend,
  finish,
  fail,
  crash,
  mismatch,
  release,
};

constexpr bool ends_attempt(command_type type) {
  return type >= command_type::suspend;
}

inline constexpr auto status_names = std::to_array<std::string_view>(
    {"pending", "running", "waiting", "halted", "done", "failed", "cancelled"});
inline constexpr auto kind_names = std::to_array<std::string_view>(
    {"step",  "undo",  "sleep",  "signal", "now", "random", "call",  "send",   "lock", "unlock",
     "begin", "abort", "commit", "get",    "put", "patch",  "merge", "delete", "push", "ack"});
inline constexpr auto command_names = std::to_array<std::string_view>(
    {"open", "result", "failure", "suspend", "finish", "fail", "crash", "mismatch", "release"});

constexpr std::string_view name_of(run_status status) {
  return status_names.at(raw(status));
}

constexpr std::string_view name_of(operation_kind kind) {
  return kind_names.at(raw(kind));
}

result<run_status> parse_status(std::string_view text);
result<operation_kind> parse_kind(std::string_view text);
result<command_type> parse_command_type(std::string_view text);

/// Why an operation or a run went wrong. Unlike an `error`'s, its code may be a user's own.
struct fault {
  std::string code;
  std::string message;

  bool empty() const { return code.empty() && message.empty(); }
};

fault fault_of(const error& why);

/// Names an operation among those of all runs. It is also the key that a step's body is given.
std::string operation_key(std::string_view run_key, std::uint32_t position);

inline constexpr std::size_t value_bytes = limits::record_bytes;
/// No longer Ticket can be read back.
inline constexpr std::size_t ticket_bytes = 8_KiB;
inline constexpr std::size_t most_reports = 4096;
inline constexpr std::uint32_t most_tasks = 1024;
inline constexpr std::uint32_t most_listed = 1000;
inline constexpr duration usual_lease = std::chrono::seconds{10};
inline constexpr duration usual_retention = std::chrono::days{7};

}  // namespace quipu::flow
