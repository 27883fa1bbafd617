#pragma once

#include <map>
#include <ranges>

#include "actors/flow/records.hpp"

namespace quipu::flow {

/// All of a color's unfinished work, and its settings: what a new steward needs, and no more. Its
/// changes are logged with the events that cause them. Once the log holds much more than the table,
/// a pass writes every row again, a part with each entry, and what came before is trimmed.
class table {
public:
  using rows = std::map<std::string, row, std::less<>>;

  template <class Row>
  const Row* find(std::string_view key) const {
    const auto found = rows_.find(key);
    return found == rows_.end() ? nullptr : std::get_if<Row>(&found->second);
  }

  /// The rows whose keys have the prefix, which ends in an ASCII character, and sort after `after`.
  std::ranges::subrange<rows::const_iterator> scan(const std::string& prefix,
                                                   std::string_view after = {}) const;

  std::ranges::subrange<rows::const_iterator> rows_after(std::string_view key) const {
    return {rows_.upper_bound(key), rows_.end()};
  }

  template <class Row, class Visit>
  void for_each(const std::string& prefix, const Visit& visit) const {
    for (const auto& [key, value] : scan(prefix)) {
      if (const Row* each = std::get_if<Row>(&value)) {
        visit(key, *each);
      }
    }
  }

  void put(const std::string& key, row value);
  void erase(const std::string& key) { put(key, {}); }
  void erase_all(const std::string& prefix);

  void replay(std::string_view record);
  bool has_changes() const { return !changed_.empty(); }
  std::size_t changed_bytes() const { return changed_bytes_; }
  std::vector<row_change> take_changes();
  /// Adds the next part of a pass, if one is due. `written` is the last record that is durable. At
  /// the end of a pass, returns the seqnum to trim before once the changes are durable.
  std::optional<seqnum> add_pass(std::vector<row_change>& changes, seqnum written);

  std::size_t size() const { return rows_.size(); }
  /// About how much a new steward would have to read.
  std::size_t logged_bytes() const { return logged_bytes_; }
  /// New work must be refused.
  bool is_full() const;

private:
  /// Says whether the key had a row.
  bool assign(const std::string& key, row value);

  rows rows_;
  /// With whether the log has a row for the key.
  std::map<std::string, bool> changed_;
  std::size_t changed_bytes_ = 0;
  std::size_t live_bytes_ = 0;
  std::size_t logged_bytes_ = 0;
  std::optional<seqnum> pass_began_;
  std::string passed_;
};

}  // namespace quipu::flow
