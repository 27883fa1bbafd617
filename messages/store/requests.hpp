#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/limits.hpp"
#include "messages/logbook.hpp"

// The store's requests and replies, as the C++ client and the HTTP gateway both use them. A store
// is named without its color, and documents are JSON text.

namespace quipu::stores {

inline constexpr std::size_t document_bytes = limits::record_bytes;
/// Of the documents that one get returns.
inline constexpr std::size_t get_bytes = 5_MiB;
/// Of the keys in one read, and of the objects or versions on one page.
inline constexpr std::size_t most_objects = 1000;

struct object {
  std::string key;
  /// The seqnum of the write that last changed it. 0 for a transaction's own write.
  seqnum version{};
  log_time time{};
  /// Empty if there is no such object.
  std::string value;

  bool exists() const { return !value.empty(); }
};

/// Which state of a color is read: by default the newest that the level allows.
struct moment {
  std::optional<seqnum> seq;
  std::optional<log_time> time;
};

struct get_request {
  std::string store;
  std::vector<std::string> keys;
  moment at;
  quipu::consistency consistency;
  /// Without them, the value of an object that exists is `null`.
  bool values = true;
};

struct list_request {
  std::string store;
  std::string prefix;
  /// Lists the keys that sort after this one.
  std::string after;
  std::uint32_t limit = 100;
  /// Without them, each object's value is `null`.
  bool values = true;
  moment at;
  quipu::consistency consistency;
};

struct object_page {
  /// One for each key of a get. A listing may stop short of its limit, even with none.
  std::vector<object> objects;
  /// The `after` that continues a listing, unless it is complete.
  std::optional<std::string> next;
  /// The objects are as they were at this seqnum.
  seqnum snapshot{};
  /// For guards: the last record, at the snapshot, of each key of a get or of a listing's range.
  std::vector<seqnum> tails;
  quipu::ticket ticket;
};

struct versions_request {
  std::string store;
  std::string key;
  /// 0 starts with the oldest version that is kept.
  seqnum after{};
  std::uint32_t limit = 100;
  /// How long to wait for the first.
  duration wait{};
  quipu::consistency consistency;
};

struct version_page {
  /// Oldest first. A deletion has a version and no value.
  std::vector<object> versions;
  /// The `after` that continues the read.
  seqnum next{};
  quipu::ticket ticket;
};

/// The letters are stored.
enum class change_kind : char { put = 'p', remove = 'd', json_patch = 'j', merge_patch = 'm' };

struct change {
  change_kind kind = change_kind::put;
  /// The document or the patch.
  std::string json;
  /// A patch takes an absent object for `{}`, and does not fail.
  bool creates = false;
};

/// As an If-Match or If-None-Match header names them. An absent object is in no such set.
struct version_set {
  bool any = false;
  std::vector<seqnum> versions;

  bool has(const object& found) const;
};

struct condition {
  std::optional<version_set> match;
  std::optional<version_set> none_match;

  /// Version 0 stands for an absent object.
  static condition version_is(seqnum version);
  bool is_set() const { return match || none_match; }
  /// Fails with `condition_failed`, and the object's version in `last`.
  result<> check(const object& found) const;
};

struct write_request {
  std::string store;
  std::string key;
  stores::change change;
  stores::condition condition;
  std::string idempotency_key;
};

struct written {
  seqnum version{};
  log_time time{};
  /// The document that a patch has made.
  std::string value;
  quipu::ticket ticket;
};

/// Where the results of replaying patches are kept.
enum class view_policy : std::uint8_t { none, local, backed_up };

std::string_view name_of(view_policy policy);
result<view_policy> parse_view_policy(std::string_view text);

struct settings {
  /// How long replaced versions stay readable, at least.
  duration history = std::chrono::minutes{10};
  view_policy views = view_policy::backed_up;
  /// An object gets a durable snapshot after this many patches; with 0, only as history expires.
  std::uint32_t snapshot_every = 64;
};

/// What is not given stays as it is.
struct settings_change {
  std::string store;
  std::optional<duration> history;
  std::optional<view_policy> views;
  std::optional<std::uint32_t> snapshot_every;
  std::string idempotency_key;
};

struct store_info {
  stores::settings settings;
  /// The oldest snapshot that can be read, and its time. 0 while nothing has been compacted.
  seqnum horizon{};
  log_time horizon_time{};
  /// The record that holds all this, or 0.
  seqnum seq{};
  quipu::ticket ticket;
};

}  // namespace quipu::stores
