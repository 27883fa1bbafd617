#pragma once

#include <span>

#include "messages/flow/requests.hpp"

// The stored format: tags, the rows of the table, and the records that hold them.

namespace quipu::flow {

inline constexpr const char* fence_tag = "fence";
inline constexpr const char* table_tag = "table";
inline constexpr std::string_view run_prefix = "r/";

/// It is also the key of the run's row.
std::string run_tag(std::string_view flow, std::string_view id);
std::string ended_tag(std::string_view flow, run_status status);
/// Of either kind of tag.
std::string_view flow_in(std::string_view tag);
std::string_view id_in(std::string_view tag);

/// All that is kept in memory of an unfinished run that nothing is happening to.
struct run_row {
  run_status status{};
  /// Pending runs are handed out in this order.
  log_time since{};
  /// When it must next be looked at.
  log_time due = never;
  duration lease{};
  std::string version;

  bool operator==(const run_row&) const = default;
};

/// A place in a lock's queue. The owner of the first holds the lock.
struct claim_row {
  std::string owner;
  std::string lock;
  std::string run;
  std::string age;
};

/// An event on its way from one run to another: a child's outcome, or a parent's cancellation.
struct notice_row {
  std::string run;
  std::string child;
  std::shared_ptr<const event> told;
};

struct transaction_row {
  /// The older of two sorts first.
  std::string age;
  bool doomed = false;
};

/// What a transaction will do at its commit: get, put or delete an object that it found at
/// `version`, push, or acknowledge.
struct cell_row {
  std::shared_ptr<const events::opened> effect;
  seqnum version{};
};

struct settings_row {
  duration retention = usual_retention;
  std::vector<endpoint> endpoints;
};

/// The first alternative stands for a row that has been erased.
using row = std::variant<std::monostate, run_row, claim_row, notice_row, transaction_row, cell_row,
                         settings_row>;

struct row_change {
  std::string key;
  row value;
};

std::size_t size_of(std::string_view key, const row& value);

std::string events_record(std::span<const event> events);
std::string rows_record(std::span<const row_change> changes);
std::string ended_record(std::span<const std::string> ids);

// A record that is malformed holds nothing.
std::vector<event> events_in(std::string_view data);
std::vector<row_change> rows_in(std::string_view data);
std::vector<std::string> ended_in(std::string_view data);

}  // namespace quipu::flow
