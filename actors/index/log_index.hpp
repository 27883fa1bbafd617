#pragma once

#include <map>
#include <optional>
#include <set>

#include <absl/container/node_hash_map.h>

#include "actors/index/rows.hpp"
#include "actors/index/run.hpp"
#include "messages/frames.hpp"
#include "messages/index.capnp.h"

namespace quipu {

/// A walk along one stream. It can be taken up again after the index has loaded more.
struct search {
  std::string_view book;
  std::string_view tag;
  /// Both inclusive, in the direction of the walk. It stays above the trim point.
  seqnum from{};
  seqnum to{};
  bool reverse = false;
  std::uint32_t limit = 1;
  std::size_t limit_bytes = std::numeric_limits<std::size_t>::max();

  /// The last record that has been trimmed from the stream, or from all of its book.
  std::optional<seqnum> trimmed;
  /// In the order of the walk.
  std::vector<run> found;
  std::uint32_t count = 0;
  std::size_t bytes = 0;
  /// Where the walk goes on.
  seqnum cursor{};

  bool full() const { return count == limit || bytes >= limit_bytes; }
};

/// The part of a color's index that is in memory: everything since the last checkpoint, and a cache
/// of what is older. It never waits. A lookup that needs the disk says so and notes what it wants;
/// the owner sends `take_load` to the tables, passes the answer to `install`, and tries again.
class log_index {
public:
  /// `saved` is the position that the tables reflect.
  log_index(seqnum saved, std::size_t cache_bytes);

  /// Seqnums only grow. A record that is added to a stream twice counts once.
  void add(std::string_view book, std::string_view tag, const run& record);
  /// `through` is a record that a finished search has just found.
  void trim(std::string_view book, std::string_view tag, seqnum through, bool deletes_book);
  /// False if it needs a load to finish.
  bool advance(search& walk);
  /// The stream's last untrimmed record up to `through`, or 0. Nothing if it needs a load.
  std::optional<seqnum> last_record(std::string_view book, std::string_view tag, seqnum through);
  /// Whether a record that was added to the stream has been trimmed. Nothing if it needs a load.
  std::optional<bool> is_trimmed(std::string_view book, std::string_view tag, seqnum record);
  /// No later record has been trimmed from any stream.
  seqnum last_trimmed() const { return last_trimmed_; }

  /// Nothing if it needs a load; an empty value if the row is absent. Valid until the next change.
  std::optional<std::string_view> row(const std::string& key);
  /// An empty value erases the row.
  void set_row(const std::string& key, std::string value);

  /// Asks to be told, once, of the next record in the stream.
  void watch(const std::string& stream_key, bool watched);
  /// Each watched stream that has grown, with its first new record.
  std::vector<std::pair<std::string, seqnum>> take_grown() { return std::exchange(grown_, {}); }

  /// One load is under way at a time.
  std::optional<message> take_load();
  void install(wire::Loaded::Reader loaded);
  message take_checkpoint(const mark& at);
  /// A ListTags for the tables, with what they lack to answer it as of now.
  message tag_listing(std::uint64_t id, const tag_query& asked);
  /// If the cache has outgrown its budget, keeps only the tails of the streams that were used last.
  /// What lookups have loaded may be lost.
  void shed();
  /// A smaller budget takes effect with the next `shed`.
  void set_budget(std::size_t bytes);

  std::size_t unsaved_runs() const { return unsaved_runs_ + changed_rows_.size(); }
  bool unsaved_trims() const { return unsaved_trims_; }
  std::size_t bytes() const { return bytes_; }

private:
  /// Every untrimmed record of a stream in [from, through].
  struct span {
    seqnum from{};
    seqnum through{};
    std::vector<run> runs;
  };

  struct stream {
    /// Every record from `recent_from` on. The first `saved` runs are in a checkpoint.
    std::vector<run> recent;
    seqnum recent_from{};
    /// Below `recent_from`, in order and disjoint.
    std::vector<span> loaded;
    std::optional<seqnum> trimmed;
    /// The book's last record when it was deleted, if that was since the last checkpoint.
    seqnum deleted{};
    /// When it was last used, by `uses_`.
    std::uint64_t used = 0;
    std::uint32_t saved = 0;
    bool changed = false;
    bool trim_changed = false;
    bool watched = false;

    void write_changes(wire::Checkpoint::Stream::Builder to, std::string_view key) const;
    void keep_only_tail();
  };

  /// What a hash table's node and the allocations beside it take, roughly.
  static constexpr std::size_t entry_bytes = 200;

  using stream_map = absl::node_hash_map<std::string, stream>;

  struct want {
    std::string stream;
    seqnum at{};
    bool reverse = false;
    std::uint32_t runs = 0;

    auto operator<=>(const want&) const = default;
  };

  stream_map::value_type& stream_for(const std::string& key);
  stream_map::value_type& stream_for(std::string_view book, std::string_view tag);
  void note_change(stream_map::value_type& entry);
  static bool walk_on(search& walk, const stream& records);
  void install(wire::Loaded::Stream::Reader loaded);
  std::uint64_t oldest_use_to_keep() const;

  stream_map streams_;
  std::vector<stream_map::value_type*> changed_streams_;
  absl::node_hash_map<std::string, std::string> rows_;
  std::set<std::string> changed_rows_;
  std::vector<std::pair<std::string, seqnum>> grown_;
  std::string scratch_key_;
  /// Neighbouring records mostly share their book, and often their tag.
  struct {
    stream_map::value_type* color = nullptr;
    stream_map::value_type* book = nullptr;
    stream_map::value_type* floor = nullptr;
    stream_map::value_type* tag = nullptr;
  } last_used_;
  std::uint64_t uses_ = 0;

  /// The position of the last checkpoint that was handed to the tables.
  seqnum saved_;
  seqnum last_trimmed_;
  std::size_t unsaved_runs_ = 0;
  bool unsaved_trims_ = false;

  std::set<want> wanted_streams_;
  std::set<std::string> wanted_rows_;
  /// While a load is under way: what `saved_` was when it was sent.
  std::optional<seqnum> loading_since_;

  std::size_t cache_bytes_;
  std::size_t bytes_ = 0;
  std::size_t shed_at_bytes_;
};

}  // namespace quipu
