#pragma once

#include <string>
#include <string_view>

#include "messages/message.hpp"
#include "storage/row_key.hpp"

// The keys and values of an index's table. docs/formats.md lists them.

namespace quipu {

enum class row_kind : char {
  book = 'b',
  expiry = 'e',
  stream_sweep = 'g',
  tags_sweep = 'h',
  key = 'k',
  manifest = 'l',
  retention = 'r',
  chunk = 's',
  trim = 't',
  writer = 'w',
  /// Sorts last, so a copy of the table has it only when the copy is complete.
  index = 'z',
};

/// Names the records of a book, or those of them with one tag. No key is a prefix of another.
inline void set_stream_key(std::string& key, std::string_view book, std::string_view tag) {
  key.assign(book);
  key.push_back('\0');
  key.push_back(static_cast<char>(tag.size() >> 8U));
  key.push_back(static_cast<char>(tag.size()));
  key.append(tag);
}

inline bool is_stream_key(std::string_view key, std::string_view book, std::string_view tag) {
  return key.size() == book.size() + 3 + tag.size() && key[book.size()] == '\0' &&
         key.starts_with(book) && key.ends_with(tag);
}

inline std::string stream_key(std::string_view book, std::string_view tag = {}) {
  std::string key;
  set_stream_key(key, book, tag);
  return key;
}

inline std::string_view book_of(std::string_view stream) {
  return stream.substr(0, stream.find('\0'));
}

inline bool is_whole_book(std::string_view stream) {
  return stream.size() == book_of(stream).size() + 3;
}

/// The value of a row that entries are judged by: the log time at which it lapses, then a message.
inline std::string judged_value(log_time expiry, const message& body) {
  return row_key(raw(expiry), body.bytes().view());
}

inline log_time expiry_of(std::string_view judged) {
  return log_time_at(take<std::int64_t>(judged));
}

template <class T>
message body_of(std::string_view judged) {
  return message::of<T>(buffer::copy_of(judged.substr(sizeof(std::int64_t))));
}

inline std::string manifest_key(const frame_key& batch) {
  return row_key(row_kind::manifest, batch.lane.term, batch.lane.shard, batch.number);
}

/// The value of a manifest row: the bytes of a batch's live records, then a bit for each record.
struct live_records {
  std::uint32_t bytes = 0;
  std::string bits;

  static live_records from(std::string_view value) {
    const auto bytes = take<std::uint32_t>(value);
    return {bytes, std::string{value}};
  }

  void set(std::size_t first, std::size_t count, bool live) {
    bits.resize(std::max(bits.size(), (first + count + 7) / 8));
    for (std::size_t index = first; index < first + count; ++index) {
      const unsigned bit = 1U << (index % 8);
      const unsigned others = static_cast<unsigned char>(bits[index / 8]) & ~bit;
      bits[index / 8] = static_cast<char>(live ? others | bit : others);
    }
  }

  bool any() const { return bits.find_first_not_of('\0') != std::string::npos; }
  std::string value() const { return row_key(bytes, bits); }
};

}  // namespace quipu
