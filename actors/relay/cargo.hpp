#pragma once

#include <deque>

#include "messages/relay/records.hpp"

namespace quipu::relay {

/// Puts a target's parts together again from the broker's records, and packs them into entries.
/// Records that make up no part which the target could accept are passed over.
class cargo {
public:
  /// What one entry takes to the target.
  struct load {
    /// A Manifest and the parts' records, or nothing if there are no parts.
    std::vector<new_record> records;
    std::size_t parts = 0;
    /// All of the broker's records up to this one are dealt with.
    seqnum through{};
  };

  /// It has been given everything up to `through`.
  explicit cargo(seqnum through = {}) : seen_{through} {}

  void add(const record& next);
  /// There is nothing more up to `end`, where one of the broker's entries ends.
  void reach(seqnum end);
  load take(const std::string& manifests_book);

  seqnum seen() const { return seen_; }
  bool has_parts() const { return !whole_.empty(); }

private:
  struct gathered {
    seqnum id{};
    seqnum choice{};
    std::vector<new_record> records;
    std::size_t missing = 0;
    std::size_t bytes = 0;
  };

  void finish(gathered part);

  seqnum seen_;
  std::deque<gathered> whole_;
  std::optional<gathered> open_;
};

}  // namespace quipu::relay
