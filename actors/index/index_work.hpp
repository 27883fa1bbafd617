#pragma once

#include <map>
#include <memory>

#include "actors/index/rows.hpp"
#include "actors/index/run.hpp"
#include "messages/frames.hpp"
#include "messages/index.capnp.h"
#include "storage/table.hpp"

namespace quipu {

/// One atomic piece of work on an index's table. It remembers the first error, so the work reads as
/// if there were none, and nothing that follows from a failed read is written or answered.
class index_work {
public:
  explicit index_work(table& rows) : table_{rows} {}

  /// Empty if the row is absent. Of this work's own changes, it sees those made by `revise`.
  std::string get(std::string_view key);
  /// A cursor at the first row at or after `key`. There is one; seeking again moves it.
  cursor& seek(std::string_view key);
  cursor& seek_before(std::string_view key);

  void put(std::string key, std::string value) {
    changes_.push_back({std::move(key), std::move(value)});
  }
  void erase(std::string key) { changes_.push_back({std::move(key), std::nullopt}); }

  /// For a row that the work may read again. An empty value erases it.
  void revise(const std::string& key, std::string value) { revised_[key] = std::move(value); }

  /// Writes the changes, if there are any and every read succeeded.
  result<> finish();

private:
  cursor& rows();

  table& table_;
  std::unique_ptr<cursor> cursor_;
  std::vector<row_change> changes_;
  std::map<std::string, std::string, std::less<>> revised_;
  result<> status_;
};

seqnum seqnum_in(std::string_view value);
/// The last record that has been trimmed from the stream itself.
seqnum trim_point(index_work& work, std::string_view stream);
/// The last run of a library's tag, trimmed or not. Nothing if the tag has no chunks.
std::optional<run> tail_of(index_work& work, std::string_view stream);

/// See BookRow in index.capnp.
struct book_row {
  seqnum last{};
  seqnum deleted{};
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::uint64_t debt = 0;

  /// Of an empty value, a book that was never written.
  static book_row from(std::string_view value);
  std::string value() const;
};

}  // namespace quipu
