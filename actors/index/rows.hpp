#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "messages/library.hpp"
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
  tail = 'n',
  retention = 'r',
  chunk = 's',
  trim = 't',
  writer = 'w',
  /// Sorts last, so a copy of the table has it only when the copy is complete.
  index = 'z',
};

/// No tag has this byte, or a higher one: they are not UTF-8.
inline constexpr unsigned char past_tags = 0xfd;

/// Raising each byte of a tag by one keeps the order, and frees 0 to end the key.
constexpr char raised(char byte) {
  return static_cast<char>(std::min(static_cast<unsigned char>(byte), past_tags) + 1);
}

/// Names the records of a book, or those of them with one tag. No key is a prefix of another, and
/// a book's keys sort as its tags do.
inline void set_stream_key(std::string& key, std::string_view book, std::string_view tag) {
  key.assign(book);
  key.resize(book.size() + tag.size() + 2);
  std::ranges::transform(tag, &key[book.size() + 1], raised);
}

inline bool is_stream_key(std::string_view key, std::string_view book, std::string_view tag) {
  return key.size() == book.size() + tag.size() + 2 && key[book.size()] == '\0' &&
         key.starts_with(book) &&
         std::ranges::equal(key.substr(book.size() + 1, tag.size()), tag, {}, {}, raised);
}

inline std::string stream_key(std::string_view book, std::string_view tag = {}) {
  std::string key;
  set_stream_key(key, book, tag);
  return key;
}

inline std::string_view book_of(std::string_view stream) {
  return stream.substr(0, stream.find('\0'));
}

inline std::string tag_of(std::string_view stream) {
  std::string tag{stream.substr(book_of(stream).size() + 1)};
  tag.pop_back();
  std::ranges::transform(tag, tag.begin(), [](char byte) { return static_cast<char>(byte - 1); });
  return tag;
}

inline bool is_whole_book(std::string_view stream) {
  return stream.size() == book_of(stream).size() + 2;
}

/// Such a stream has a tail row while it has chunks, and no row at all after that.
inline bool is_library_tag(std::string_view stream) {
  return is_library_book(book_of(stream)) && !is_whole_book(stream);
}

inline constexpr std::string_view library_floor = "\xfd";

/// The stream whose trim point holds for all of a book's. In a user's book that is the book's own.
/// A library's has one for the purpose, with no records, which only a deletion trims.
inline std::string_view floor_tag(std::string_view book) {
  return is_library_book(book) ? library_floor : "";
}

inline std::string floor_key(std::string_view book) {
  return stream_key(book, floor_tag(book));
}

/// The stream keys of the tags that start with `prefix` and sort after a given one.
struct tag_range {
  tag_range(std::string_view book, std::string_view tag_prefix, std::string_view after)
      : prefix{stream_key(book, tag_prefix)}, first{stream_key(book, after)} {
    prefix.pop_back();
    first.back() = '\1';
    first = std::max(first, prefix);
  }

  bool contains(std::string_view stream) const {
    return stream.starts_with(prefix) && stream >= first;
  }

  std::string prefix;
  std::string first;
};

inline std::string_view stream_of_chunk(std::string_view key) {
  return key.substr(1, key.size() - 1 - sizeof(seqnum));
}

/// The last record that the chunk was written with.
inline seqnum end_of_chunk(std::string_view key) {
  key.remove_prefix(key.size() - sizeof(seqnum));
  return take<seqnum>(key);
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

  bool has(std::size_t index) const {
    return index / 8 < bits.size() &&
           (static_cast<unsigned char>(bits[index / 8]) >> (index % 8) & 1U) != 0;
  }

  bool any() const { return bits.find_first_not_of('\0') != std::string::npos; }
  std::string value() const { return row_key(bytes, bits); }
};

}  // namespace quipu
