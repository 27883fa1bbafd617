#pragma once

#include <variant>

#include "messages/queue/requests.hpp"
#include "messages/store/transaction.hpp"

// A transaction that is given whole, as a list of steps.

namespace quipu::stores {

struct get_step {
  std::string store;
  std::string key;
};

struct check_step {
  std::string store;
  std::string key;
  condition expected;
};

struct push_step {
  std::string queue;
  queues::new_message message;
};

struct ack_step {
  std::string queue;
  queues::lease_receipt receipt;
};

using step = std::variant<get_step, list_request, check_step, write_request, push_step, ack_step,
                          new_record>;

enum class wanted_results : std::uint8_t { all, last, none };

struct script {
  static constexpr std::size_t most_steps = limits::entry_records;
  /// Of the documents that its steps read and make.
  static constexpr std::size_t most_bytes = 16_MiB;

  std::vector<step> steps;
  transaction_options options;
  bool dry_run = false;
  wanted_results results = wanted_results::all;
  /// For the messages that it pushes.
  ticket producer;
  std::string idempotency_key;
  /// Tells this request from another with the same key.
  std::uint64_t fingerprint = 0;
};

struct step_result {
  /// What a get, a listing or a patch gave.
  object_page page;
  /// Where the record that the step wrote stands in the entry.
  std::optional<std::size_t> place;
};

struct script_outcome {
  std::optional<seqnum> snapshot;
  /// Seqnum 0 if nothing was committed.
  receipt committed;
  /// One for each step. None for a repeat whose snapshot has expired.
  std::vector<step_result> results;
  /// What `prepare` leaves for its caller to append.
  commit_parts parts;
  quipu::ticket ticket;
};

/// Runs the steps once, and appends nothing.
void prepare(session& log, std::shared_ptr<const script> asked, callback<script_outcome> done);
/// Runs and commits. Unless the script names a snapshot, a `conflict` is retried.
void run(session& log, const std::shared_ptr<const script>& asked, callback<script_outcome> done);

}  // namespace quipu::stores
