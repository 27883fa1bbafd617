#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"

namespace quipu {

/// Walks a table as it was when the cursor was made. It must not outlive the table.
class cursor {
public:
  virtual ~cursor() = default;

  /// To the first row at or after `key`.
  virtual void seek(std::string_view key) = 0;
  /// To the last row before `key`.
  virtual void seek_before(std::string_view key) = 0;
  virtual void next() = 0;
  virtual void previous() = 0;

  /// False off either end, and after an error: check `status` before trusting an absence.
  virtual bool valid() const = 0;
  virtual std::string_view key() const = 0;
  virtual std::string_view value() const = 0;
  virtual result<> status() const = 0;

  bool within(std::string_view prefix) const { return valid() && key().starts_with(prefix); }
};

struct row_change {
  std::string key;
  /// Nothing erases the row.
  std::optional<std::string> value;
};

/// Sorted rows on disk. Safe to use from several threads. Corruption is reported as `damaged`.
class table {
public:
  virtual ~table() = default;

  virtual result<std::optional<std::string>> get(std::string_view key) = 0;
  virtual std::unique_ptr<cursor> scan() = 0;
  /// Atomic, in order, and synced. After one failure all writes fail until the table is reopened.
  virtual result<> write(const std::vector<row_change>& changes) = 0;
  /// Gives back the space of the erased rows in [from, to).
  virtual void compact(std::string_view from, std::string_view to) = 0;
};

/// The tables of one node, by name. Each is open at most once at a time.
class table_store {
public:
  virtual ~table_store() = default;

  virtual bool exists(const std::string& name) = 0;
  /// Creates the table if there is none.
  virtual result<std::unique_ptr<table>> open(const std::string& name) = 0;
  /// The table must be closed. It need not exist, or be readable.
  virtual result<> destroy(const std::string& name) = 0;
};

}  // namespace quipu
