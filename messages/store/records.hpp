#pragma once

#include <memory>

#include "messages/store/requests.hpp"
#include "messages/store/store.capnp.h"

// How a store is laid out in its book. Anyone can append to that, so a record that does not read
// back is taken to change nothing.

namespace quipu::stores {

std::string book_of(std::string_view store);
/// The first tag of each of an object's records.
std::string object_tag(std::string_view key);
std::optional<std::string_view> key_in(std::string_view tag);
/// Every write to a key with this prefix has the tag. Empty if only the whole book covers them.
std::string range_tag(std::string_view prefix);
inline constexpr std::string_view charter_tag = "c";

/// Null for an absent object.
using shared_text = std::shared_ptr<const std::string>;

/// An object's state, as replaying its tag gives it.
struct view {
  /// It holds from the record `tail` through the seqnum `through`.
  seqnum tail{};
  seqnum through{};
  /// The last write that had an effect, which may be a deletion.
  seqnum changed{};
  log_time time{};
  /// Since the last put or deletion, and how many of those a snapshot record covers.
  std::uint64_t patches = 0;
  std::uint64_t saved = 0;
  shared_text value;

  std::size_t bytes() const { return value ? value->size() : 0; }
};

new_record change_record(std::string_view store, std::string_view key, const change& made);
/// Its JSON has yet to be checked.
std::optional<change> change_in(std::string_view data);
bool is_removal(const new_record& added);

std::string view_data(const view& state);
std::optional<view> view_in(std::string_view data);
/// The state that a snapshot record holds, which is as of an earlier seqnum than its own.
std::optional<view> snapshot_in(const record& stored);
/// A snapshot that landed below the horizon could bring back an object that has been collected. So
/// this is void unless `known`, whose horizon must not be past `state`, is still the charter.
entry snapshot_entry(std::string_view store, std::string_view key, const view& state,
                     const store_info& known);

void write(schema::Charter::Builder to, const store_info& from);
store_info info_from(schema::Charter::Reader stored, seqnum seq);
std::optional<store_info> charter_in(const record& stored);
/// Void unless the charter is still the one at `wanted.seq`. Full disks take it, since
/// nothing is freed without a shorter history or a later horizon.
entry charter_entry(std::string_view store, const store_info& wanted, log_time not_before = {});

object_page page_from(schema::Objects::Reader stored);

}  // namespace quipu::stores
