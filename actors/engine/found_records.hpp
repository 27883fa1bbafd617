#pragma once

#include <absl/container/inlined_vector.h>

#include "actors/engine/aux_data.hpp"
#include "actors/index/log_index.hpp"
#include "messages/client.capnp.h"
#include "messages/frames.hpp"

namespace quipu {

/// The records of one page. Until they are sent, they stay in the batches that hold them.
class found_records {
public:
  found_records() = default;
  /// With `aux`, each record brings the auxiliary data that is cached there.
  found_records(bool names_books, aux_data* aux) : names_books_{names_books}, aux_{aux} {}

  /// Adds the run's records, in the given direction, until the page is full. False if one of them
  /// has been thinned out of the batch.
  bool add(const run& records, bool reverse, const batch_records& batch);
  void add_heads(const run& records, bool reverse);
  /// Finds the records that the streams that own them have trimmed. False if it needs a load.
  bool find_freed(log_index& index);
  void drop_freed();
  /// Keeps the first `count`, and says whether there were more.
  bool cut_to(std::size_t count);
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
    std::uint32_t size = 0;
    /// Unknown at first, unless it was found in the stream that owns it.
    std::optional<bool> freed;
    std::optional<buffer> aux;
    capnp::Text::Reader book;
    capnp::List<capnp::Text>::Reader tags;
    std::string_view body;
  };

  record& add_head(const run& records, std::uint32_t offset);
  static void write(wire::Page::Builder to, std::span<const record> records, bool names_books);

  bool names_books_ = false;
  aux_data* aux_ = nullptr;
  absl::InlinedVector<record, 1> records_;
  absl::InlinedVector<message, 1> holders_;
  std::size_t bytes_ = 0;
  // How much of each of the three has been detached.
  std::size_t detached_records_ = 0;
  std::size_t detached_holders_ = 0;
  std::size_t detached_bytes_ = 0;
};

}  // namespace quipu
