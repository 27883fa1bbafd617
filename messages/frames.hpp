#pragma once

#include <optional>
#include <vector>

#include "messages/disk.capnp.h"
#include "messages/ids.hpp"
#include "messages/log.capnp.h"
#include "messages/message.hpp"

namespace quipu {

lane lane_from(wire::Lane::Reader stored);
void write(wire::Lane::Builder to, const lane& from);

/// Where a Batch or a Cut belongs.
frame_key key_of(const message& frame);
/// The Batch or Cut that is stored as `bytes` in a lane.
message frame_in(const lane& where, buffer bytes);

/// The batch without its bodies.
message head_of(wire::Batch::Reader batch);

/// The cut that a batch carries, which it does in tree order.
std::optional<message> cut_of(wire::Batch::Reader batch);
/// The shard's last batch that the cut orders; or 0, if a tree's cut is for another shard.
std::uint32_t ordered_through(wire::Cut::Reader cut, shard_id shard);

struct stored_record {
  wire::Record::Reader head;
  std::string_view body;
};

/// Finds the records of a whole or thinned batch by their original index.
class batch_records {
public:
  explicit batch_records(message batch);

  /// Nothing if the record was thinned out.
  std::optional<stored_record> at(std::size_t index) const;
  const message& batch() const { return batch_; }

private:
  struct part {
    std::size_t first;
    capnp::List<wire::Record>::Reader records;
    std::string_view bodies;
  };

  message batch_;
  std::vector<part> parts_;
  std::optional<std::vector<std::uint16_t>> kept_;
};

/// A place in a color's order, just after a cut. Cut 0 is the start of the term.
struct mark {
  term_id term{1};
  std::uint32_t cut = 0;
  /// Of the last seqnum given out.
  std::uint32_t counter = 0;
  log_time time{};
  /// For each shard, its last ordered batch. Shards beyond the end have none.
  std::vector<std::uint32_t> progress;
  /// In tree order, the same for the batches that some later one here shows to be committed.
  std::vector<std::uint32_t> proven;

  seqnum position() const { return make_seqnum(term, counter); }
  std::uint32_t progress_of(shard_id shard) const;
  /// Whether the batch or cut lies at or below this place.
  bool covers(const frame_key& key) const;

  bool operator==(const mark&) const = default;
};

mark mark_from(wire::Mark::Reader stored);
void write(wire::Mark::Builder to, const mark& from);

}  // namespace quipu
