#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "messages/error.hpp"
#include "messages/ids.hpp"
#include "messages/ticket.hpp"

// The LogBook API's requests and replies, as the C++ client and the HTTP gateway both use them.

namespace quipu {

template <class T>
using callback = std::function<void(result<T>)>;

struct new_record {
  std::string book;
  std::vector<std::string> tags;
  std::string data;
};

/// Holds if the last record of the tag (or of the book, with no tag) is `last`; 0 means none.
struct guard {
  std::string book;
  std::string tag;
  seqnum last{};
};

/// Drops the records below `before` from the book, or from one tag's sub-stream alone.
struct trim {
  std::string book;
  std::string tag;
  seqnum before{};
};

struct book_deletion {
  std::string book;
};

/// A zero sets no limit.
struct retention {
  std::string book;
  duration max_age{};
  std::uint64_t max_bytes = 0;
};

/// One write to one color, accepted or void as a whole.
struct entry {
  std::variant<std::vector<new_record>, trim, book_deletion, retention, std::vector<trim>> action;
  std::vector<guard> guards;
  /// The entry is void if it would be committed after this time.
  std::optional<log_time> deadline;
  /// A repeat with the same key returns the first outcome.
  std::string idempotency_key;
  /// What a repeat of the key must match. By default, a hash of the whole entry.
  std::optional<std::uint64_t> fingerprint;
  /// A void entry leaves its key unspent, so a loop that reads, guards and retries can keep one.
  bool key_needs_acceptance = false;
  /// For a library's small records that lead to space being freed: like a trim, they go ahead when
  /// the disks are full.
  bool frees_space = false;
};

struct receipt {
  /// The entry's records have this seqnum and the ones that follow it.
  seqnum seq{};
  log_time time{};
  quipu::ticket ticket;
  /// It is the outcome of an earlier request with the same idempotency key.
  bool repeated = false;
  /// Only if the entry's books span colors: each record's seqnum, in its own color.
  std::vector<seqnum> seqs;
};

/// Reflects every write that was acknowledged before the read began.
struct latest {};
/// Reflects whatever the answering engine has applied.
struct stale {};
using consistency = std::variant<latest, ticket, stale>;

/// The seqnum that a read of the color must include because of its Ticket, if it has one.
inline result<seqnum> bound_of(const consistency& level, cluster_id cluster, color_id color) {
  const auto* bound = std::get_if<ticket>(&level);
  return bound != nullptr ? bound->bound_for(cluster, color) : no_seqnum;
}

/// As a query's book: the live records of all users' books in the color.
inline constexpr std::string_view whole_color = "*";

struct query {
  std::string book;
  /// Empty for the whole book.
  std::string tag;
  /// Inclusive. By default the first live record, or the last one in reverse.
  std::optional<seqnum> from;
  /// Inclusive, in the direction of the read.
  std::optional<seqnum> to;
  bool reverse = false;
  std::uint32_t limit = 100;
  /// How long a forward read waits for its first record.
  duration wait{};
  quipu::consistency consistency;
  /// Answers from the index alone, with no tags or data. Like a guard, it sees the records of a
  /// library's stream that another stream has freed.
  bool heads_only = false;
  /// Each record brings its auxiliary data, if the engine has that in its cache.
  bool with_aux = false;
};

struct record {
  seqnum seq{};
  log_time time{};
  std::vector<std::string> tags;
  std::string data;
  /// Of the data. With `heads_only` in a user's book, it is the mean of neighbouring records.
  std::uint32_t size = 0;
  std::optional<std::string> aux;
  /// Only in a read of the whole color.
  std::string book;
};

struct page {
  /// May stop short of the limit, at about `limits::page_bytes` or where records have been freed.
  /// It is empty only if there are no more.
  std::vector<record> records;
  /// The `from` that continues the read. Only an empty page in reverse has none.
  std::optional<seqnum> next;
  quipu::ticket ticket;
};

/// Names a record whose auxiliary data is read or set.
struct aux_request {
  std::string book;
  seqnum seq{};
  /// Without it, the request is a read, which fails with `absent` if no value is kept.
  std::optional<std::string> value;
  quipu::consistency consistency;
  /// Without it, the value is set in, or read from, the answering engine's cache alone.
  bool back_up = true;
};

struct aux_value {
  /// Empty after setting.
  std::string data;
  quipu::ticket ticket;
};

struct book_query {
  /// Lists the books whose names sort after this one.
  std::string after;
  std::uint32_t limit = 1000;
  quipu::consistency consistency;
  /// Libraries' books are listed only under a prefix with a colon, such as "queue:".
  std::string prefix;
};

struct book_info {
  std::string name;
  /// The last record that was appended, whether or not it has been trimmed.
  seqnum last{};
  duration max_age{};
  std::uint64_t max_bytes = 0;
};

struct book_list {
  std::vector<book_info> books;
  bool more = false;
  quipu::ticket ticket;
};

/// Lists the tags of a book that have live records, in the order of their bytes.
struct tag_query {
  std::string book;
  std::string prefix;
  /// Lists the tags that sort after this one.
  std::string after;
  std::uint32_t limit = 1000;
  quipu::consistency consistency;
};

/// Of a tag's untrimmed records.
struct tag_info {
  std::string name;
  seqnum first{};
  log_time first_time{};
  seqnum last{};
  log_time last_time{};
  std::uint64_t count = 0;

  bool operator==(const tag_info&) const = default;
};

struct tag_list {
  /// May stop short of the limit, at about `limits::page_bytes`.
  std::vector<tag_info> tags;
  bool more = false;
  quipu::ticket ticket;
};

}  // namespace quipu
