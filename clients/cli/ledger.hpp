#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/logbook.hpp"

namespace quipu {

/// Checks one writer's numbered appends against what the log later shows, and keeps the first
/// fault.
class ledger {
public:
  /// What the record with this number holds. Numbers count from 0.
  static std::string data_of(std::uint64_t number);

  void acknowledged(std::uint64_t number, seqnum seq);
  /// A latest read, begun after `floor` was acknowledged, found the tail at `seen`.
  void saw_tail(seqnum floor, seqnum seen);
  /// Called with each of the book's records, in order, once the appends are over.
  void read_back(const record& found);
  void fault(std::string what);
  /// Whether every acknowledged record was read back once, in order, at its seqnum.
  result<> verdict() const;

  std::uint64_t appends() const { return seqnums_.size(); }
  std::uint64_t reads() const { return reads_; }
  seqnum last() const { return seqnums_.empty() ? no_seqnum : seqnums_.back(); }
  const std::optional<std::string>& first_fault() const { return fault_; }

private:
  std::vector<seqnum> seqnums_;
  std::uint64_t reads_ = 0;
  std::size_t read_back_ = 0;
  std::optional<std::string> fault_;
};

}  // namespace quipu
