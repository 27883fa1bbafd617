#pragma once

#include <absl/container/inlined_vector.h>

#include "actors/index/run.hpp"
#include "messages/client.capnp.h"
#include "messages/frames.hpp"

namespace quipu {

/// The records of one page. Until they are sent, they stay in the batches that hold them.
class found_records {
public:
  /// Adds the run's records, in the given direction, until the page is full. False if one of them
  /// has been thinned out of the batch.
  bool add(const run& records, bool reverse, const batch_records& batch);
  /// Copies the records out, so that a page that has to wait does not hold on to whole batches.
  void detach();
  void write(wire::Page::Builder to) const;

  bool empty() const { return records_.empty(); }
  bool full() const;
  seqnum last() const { return records_.back().seq; }
  /// At least what they take in a message.
  std::size_t bytes() const { return bytes_; }

private:
  struct record {
    seqnum seq{};
    log_time time;
    capnp::List<capnp::Text>::Reader tags;
    std::string_view body;
  };

  static void write(wire::Page::Builder to, std::span<const record> records);

  absl::InlinedVector<record, 1> records_;
  absl::InlinedVector<message, 1> holders_;
  std::size_t bytes_ = 0;
  // How much of each of the three has been detached.
  std::size_t detached_records_ = 0;
  std::size_t detached_holders_ = 0;
  std::size_t detached_bytes_ = 0;
};

}  // namespace quipu
