#pragma once

#include "messages/ids.hpp"
#include "messages/limits.hpp"

namespace quipu {

/// One node's sizes and rates. No promise depends on them; the simulator shrinks them so that rare
/// paths run often. cluster.toml sets the first group.
struct tuning {
  std::size_t record_cache_bytes = 128_MiB;
  std::size_t index_cache_bytes = 48_MiB;
  std::size_t segment_bytes = 32_MiB;
  /// Appends are refused when free space falls to this, leaving room to trim, reclaim and vote.
  std::size_t reserve_bytes = 256_MiB;

  std::size_t aux_cache_bytes = 32_MiB;
  /// For the views of objects that a node's store actor keeps.
  std::size_t view_cache_bytes = 64_MiB;
  /// With an archive, the journal keeps about this much on its own device.
  std::size_t archive_after_bytes = 1024_MiB;

  /// A library's state machine writes a snapshot after about this many records.
  std::size_t snapshot_records = 16384;
  /// A batch ends with the submission that takes it past this size.
  std::size_t batch_bytes = 256_KiB;
  /// The index is saved when this many runs of records, or bytes of batches, are unsaved...
  std::size_t checkpoint_runs = 65536;
  std::size_t checkpoint_bytes = 128_MiB;
  /// ...or when anything has been unsaved for this long.
  duration checkpoint_age = std::chrono::seconds{1};
  /// How many runs of records one stored chunk of the index holds.
  std::size_t chunk_runs = 256;
  /// A term ends when its seqnums' counter passes this.
  std::uint32_t term_counter = 1U << 31U;

  std::size_t repair_bytes_per_second = 64_MiB;
  std::size_t scrub_bytes_per_second = 4_MiB;
  /// How long a node may be away before its data is copied elsewhere, and what it would need in
  /// order to replay is dropped.
  duration absence_grace = std::chrono::seconds{30};
};

}  // namespace quipu
