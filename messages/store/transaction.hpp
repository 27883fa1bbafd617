#pragma once

#include <map>
#include <memory>

#include "messages/session.hpp"
#include "messages/store/requests.hpp"
#include "messages/transaction/commit_parts.hpp"

namespace quipu::stores {

enum class isolation : std::uint8_t { serializable, snapshot };

struct transaction_options {
  stores::isolation isolation = isolation::serializable;
  /// By default the first read picks it, at the level of `consistency`.
  std::optional<seqnum> snapshot;
  quipu::consistency consistency;
};

/// What a commit fails with when something that it depends on has changed. Running the whole
/// transaction again, on a new snapshot, is always safe.
const error& conflict();

/// Appends the parts, with any idempotency key that `keyed` has. With no record, it gives seqnum 0.
void commit(session& log, commit_parts parts, entry keyed, callback<receipt> done);

/// Reads one snapshot of a color's stores and its own writes, and gathers one guarded entry. It
/// must be made with `std::make_shared`, and does one thing at a time.
class transaction : public std::enable_shared_from_this<transaction> {
public:
  explicit transaction(transaction_options options = {}) : options_{std::move(options)} {}

  /// The requests' `at` and `consistency` are ignored.
  void get(session& log, get_request request, callback<object_page> done);
  void list(session& log, list_request request, callback<object_page> done);
  /// Gives the object as it will be. A patch or a condition counts as a read. Deleting an absent
  /// object is no error. One that fails leaves the transaction usable.
  void write(session& log, write_request request, callback<object> done);
  /// Reads an object, and depends on it under either isolation.
  void check(session& log, const std::string& store, const std::string& key, condition expected,
             callback<object> done);
  /// Pushes, acknowledgements and appends. Returns how many records were added before these.
  std::size_t add(commit_parts parts);

  /// Ends the transaction. The records that were added come first, in order, and then the objects.
  /// With no record there is nothing to append. A guard that fails is a `conflict`.
  void prepare(session& log, callback<commit_parts> done);
  /// Prepares and commits.
  void commit(session& log, entry keyed, callback<receipt> done);

  std::optional<seqnum> snapshot() const { return options_.snapshot; }
  /// A store, and a key or a tag in it.
  using name = std::pair<std::string, std::string>;
  /// Where each object that was written stands among the entry's records, once it is prepared.
  const std::map<name, std::size_t>& places() const { return places_; }

private:
  struct reading {
    object found;
    seqnum tail{};
    bool checked = false;
  };

  template <class Request>
  void pin(Request& request) const;
  void fetch(session& log, get_request request, callback<void> done);
  void fetch_written(session& log, callback<void> done);
  object visible(const name& object_name) const;
  result<object> apply(write_request request);
  void overlay(const list_request& request, object_page& page) const;
  std::vector<guard> guards() const;
  void guard_whole_stores(session& log, callback<void> done);
  commit_parts gather();

  transaction_options options_;
  std::map<name, reading> read_;
  /// The tails of the tags that cover what was listed.
  std::map<name, seqnum> listed_;
  /// The documents, which are empty for deletions.
  std::map<name, std::string> written_;
  commit_parts parts_;
  std::map<name, std::size_t> places_;
};

}  // namespace quipu::stores
