#pragma once

#include <map>
#include <mutex>

#include "storage/table.hpp"

namespace quipu {

/// Tables in memory. Every write is synced, so a power cut takes nothing from them. The store must
/// outlive its open tables.
class memory_tables final : public table_store {
public:
  bool exists(const std::string& name) override;
  result<std::unique_ptr<table>> open(const std::string& name) override;
  result<> destroy(const std::string& name) override;

  /// Writes fail with `code`. As on a real disk, every other one of them takes effect all the same.
  void fail_writes(bool failing, error_code code = error_code::io_failed);
  /// If the table exists, opening, reading and writing it fail with `damaged` until it is
  /// destroyed.
  void corrupt(const std::string& name);
  /// Of every table, in order.
  std::vector<std::string> names() const;
  void wipe();

private:
  struct contents;
  class open_table;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<contents>> tables_;
  std::optional<error_code> write_failure_;
  std::uint64_t failed_writes_ = 0;
};

}  // namespace quipu
