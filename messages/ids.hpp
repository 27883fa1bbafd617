#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace quipu {

/// A hash of the node's name, so it is known before any layout is.
enum class node_id : std::uint32_t {};
/// Random, and new for each data folder.
enum class disk_id : std::uint64_t {};
/// Random, and new for each process.
enum class boot_id : std::uint64_t {};
/// Random, and fixed by the cluster's first layout.
enum class cluster_id : std::uint64_t {};
enum class color_id : std::uint32_t {};
enum class term_id : std::uint32_t {};
enum class shard_id : std::uint16_t {};
/// The seqnum of the entry that enrolled the writer.
enum class writer_id : std::uint64_t {};
/// 32 bits of term, then a 32-bit counter. No record has seqnum 0.
enum class seqnum : std::uint64_t {};

template <class Id>
concept strong_id = std::is_enum_v<Id>;

template <strong_id Id>
constexpr std::underlying_type_t<Id> raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

template <strong_id Id>
constexpr Id after(Id id, std::underlying_type_t<Id> steps = 1) {
  return static_cast<Id>(raw(id) + steps);
}

template <strong_id Id>
constexpr Id before(Id id) {
  return static_cast<Id>(raw(id) - 1);
}

inline constexpr seqnum no_seqnum{0};
inline constexpr seqnum max_seqnum{std::numeric_limits<std::uint64_t>::max()};

constexpr seqnum make_seqnum(term_id term, std::uint32_t counter) {
  return seqnum{std::uint64_t{raw(term)} << 32U | counter};
}

constexpr term_id term_of(seqnum seq) {
  return term_id{static_cast<std::uint32_t>(raw(seq) >> 32U)};
}

using duration = std::chrono::microseconds;
/// A reading of one process's steady clock.
using instant = std::chrono::time_point<std::chrono::steady_clock, duration>;
/// The time stamped on a cut, and the wall clocks that it follows.
using log_time = std::chrono::sys_time<duration>;

constexpr std::int64_t raw(log_time time) {
  return time.time_since_epoch().count();
}

constexpr log_time log_time_at(std::int64_t microseconds) {
  return log_time{duration{microseconds}};
}

/// Stands in a lane's shard when the lane holds a term's cuts.
inline constexpr shard_id metalog_shard{0xffff};

/// A numbered sequence of frames: the batches of one shard, or the cuts of one term.
struct lane {
  color_id color{};
  term_id term{};
  shard_id shard{};

  auto operator<=>(const lane&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const lane& key) {
    return Hash::combine(std::move(hash), key.color, key.term, key.shard);
  }
};

/// Names one batch or cut, wherever it is stored.
struct frame_key {
  quipu::lane lane;
  std::uint32_t number = 0;

  auto operator<=>(const frame_key&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const frame_key& key) {
    return Hash::combine(std::move(hash), key.lane, key.number);
  }
};

}  // namespace quipu
