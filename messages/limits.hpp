#pragma once

#include <chrono>
#include <cstddef>

namespace quipu {

constexpr std::size_t operator""_KiB(unsigned long long count) {
  return count << 10U;
}

constexpr std::size_t operator""_MiB(unsigned long long count) {
  return count << 20U;
}

}  // namespace quipu

namespace quipu::limits {

inline constexpr std::size_t name_bytes = 128;
/// Also bounds idempotency keys.
inline constexpr std::size_t tag_bytes = 512;
inline constexpr std::size_t record_tags = 64;
/// Also bounds auxiliary data.
inline constexpr std::size_t record_bytes = 1_MiB;
/// A library's tags and records have room for its own fields around the most that a user may give.
inline constexpr std::size_t library_tag_bytes = tag_bytes + 2 * name_bytes;
inline constexpr std::size_t library_record_bytes = record_bytes + 128_KiB;
/// Of an entry's bodies; its names, tags and guards may take `entry_head_bytes` more.
inline constexpr std::size_t entry_bytes = 4_MiB;
inline constexpr std::size_t entry_head_bytes = 1_MiB;
inline constexpr std::size_t entry_records = 4096;
inline constexpr std::size_t entry_guards = 1024;
inline constexpr std::size_t entry_trims = 4096;

/// Of entries, and of records, in one submission; and of queries in one message.
inline constexpr std::size_t message_items = 4096;
/// Of any message between a client and a gateway.
inline constexpr std::size_t message_bytes = 8_MiB;
/// How many of a writer's entries may be waiting for their outcome.
inline constexpr std::size_t writer_window = 16384;
/// How many of a connection's queries may be waiting for their page.
inline constexpr std::size_t open_queries = 16384;
/// Of a call to a library or its reply, and of all of a session's open calls to one library.
inline constexpr std::size_t call_bytes = 7_MiB;
inline constexpr std::size_t open_call_bytes = 32_MiB;

inline constexpr std::size_t page_records = 10000;
/// A page ends with the run of records that takes it past this size.
inline constexpr std::size_t page_bytes = 1_MiB;
/// How many bytes of pages a client may owe credit for before its engine waits.
inline constexpr std::size_t page_credit_bytes = 4_MiB;
/// A fetch ends with the frame that takes it past this size.
inline constexpr std::size_t fetch_bytes = 4_MiB;

inline constexpr std::chrono::minutes read_wait{5};
/// Both in log time: how long an idempotency key, and an idle writer, are remembered.
inline constexpr std::chrono::hours key_lifetime{24};
inline constexpr std::chrono::hours writer_lifetime{24};

}  // namespace quipu::limits
