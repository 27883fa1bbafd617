#pragma once

#include "clients/cli/requests.hpp"
#include "messages/queue/requests.hpp"
#include "messages/spelling.hpp"

// What the commands under `quipu queue` do.

namespace quipu::queues {

/// Each command has the options that concern it.
struct command_options {
  std::string queue;
  /// Messages or receipts. A push without any reads its messages from standard input.
  std::vector<std::string> words;
  std::optional<std::string> key;
  std::optional<duration> delay;
  std::optional<duration> lease;
  duration wait{};
  std::optional<std::uint64_t> max;
  bool ack = false;
  std::string reason;
  std::string to;
  std::string color{main_color};

  std::optional<std::uint32_t> shards;
  std::optional<std::uint32_t> max_attempts;
  std::optional<duration> backoff;
  std::optional<duration> max_backoff;
  std::optional<std::string> dead_letter;
};

result<> run_push(const invocation& run, const command_options& options);
result<> run_claim(const invocation& run, const command_options& options);
result<> run_ack(const invocation& run, const command_options& options);
result<> run_extend(const invocation& run, const command_options& options);
result<> run_reject(const invocation& run, const command_options& options);
result<> run_peek(const invocation& run, const command_options& options);
result<> run_status(const invocation& run, const command_options& options);
result<> run_configure(const invocation& run, const command_options& options);
result<> run_redrive(const invocation& run, const command_options& options);
result<> run_purge(const invocation& run, const command_options& options);
result<> run_list(const invocation& run, const command_options& options);

}  // namespace quipu::queues
