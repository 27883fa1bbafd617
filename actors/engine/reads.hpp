#pragma once

#include <functional>
#include <map>
#include <set>

#include <absl/container/node_hash_map.h>

#include "actors/engine/aux_data.hpp"
#include "actors/engine/page_stream.hpp"
#include "actors/engine/record_cache.hpp"
#include "actors/index/log_index.hpp"

namespace quipu {

/// An engine's open queries. Each is admitted at its level, looked up in the index, and then given
/// its records, its auxiliary data or its list; at each stage it may have to wait.
class reads {
public:
  struct parts {
    color_id color{};
    const mark& at;
    log_index& index;
    tail_check& tail;
    record_cache& cache;
    aux_data& aux;
    quipu::metrics& metrics;
  };

  reads(const parts& engine, std::uint64_t seed) : engine_{engine}, next_id_{seed >> 1U} {}

  void add(const envelope& queries, outbox& out);
  void repay(const address& client, std::size_t bytes, outbox& out);
  void hang_up(const address& client);
  std::vector<address> clients() const;

  void on_loaded(outbox& out);
  /// Call it for each batch that is fetched, while it is sure to be in the cache.
  void on_batch(const frame_key& batch, outbox& out);
  void on_fetch_ended(const std::vector<frame_key>& missing, outbox& out);
  /// A Page or a Sift.
  void on_tables(const message& answer, outbox& out);
  /// Goes on with what the log's progress or the time has freed, and sends the finished pages.
  void proceed(outbox& out);

  /// Lists of books come from the tables, so they wait for the engine to save its index.
  bool wants_checkpoint() const { return !unlisted_.empty(); }
  void on_checkpoint(outbox& out);

  std::optional<instant> next_alarm() const;
  std::size_t open() const { return open_.size(); }
  std::size_t of_libraries() const {
    return std::ranges::count_if(
        open_, [](const auto& each) { return is_library(each.second.client.kind); });
  }

private:
  static constexpr std::size_t most_fetching = 32;
  static constexpr std::size_t most_delegated_bytes = std::size_t{8} << 20U;

  enum class stage : std::uint8_t { admitting, searching, watching, gathering, delegated };

  struct read {
    read_id id{};
    address client;
    message request;
    wire::Query::Reader query;
    stage at = stage::admitting;
    /// For a watch, when it ends; after a batch could not be had, when to look again.
    instant alarm;
    instant wait_until;
    std::uint8_t setbacks = 0;
    std::size_t delegated_bytes = 0;

    search walk;
    /// The engine's position when the search ended.
    seqnum searched_through{};
    /// The last record that the search found, in its direction.
    seqnum last_named{};
    /// Grows with each search that finds only freed records, and multiplies the next one's limit.
    std::uint32_t stride = 1;
    /// The tables have taken the freed records out of what the search found, if there were any.
    bool sifted = false;
    std::size_t runs_gathered = 0;
    found_records found;
  };

  /// Nothing while the read waits.
  using step = std::optional<page_stream::contents>;

  step admit(read& asked, outbox& out);
  step advance(read& asked, outbox& out);
  step look_up(read& asked, outbox& out);
  step list_tags(read& asked, outbox& out);
  step recall(read& asked);
  step use_aux(read& asked, outbox& out);
  bool delegate(read& asked, std::size_t bytes);
  step gather(read& asked, outbox& out);
  bool needs_sifting(read& asked) const;
  step sift(read& asked, outbox& out);
  step finish(read& asked, outbox& out);
  step try_later(read& asked, instant now);
  void begin_search(read& asked, seqnum from);
  void empty_page(read& asked);
  bool hold_page(read& asked, const frame_key& needed);

  void watch(read& asked);
  void unwatch(read& asked);
  void wake_watchers(outbox& out);
  void ring_alarms(outbox& out);
  void admit_passed(outbox& out);
  void resume_while(std::deque<read_id>& line, const std::function<bool()>& has_room, outbox& out);

  read* find(read_id id);
  void resume(read_id id, outbox& out);
  void settle(read& asked, step page);
  void drop(read& asked);

  parts engine_;
  read_id next_id_;
  absl::node_hash_map<read_id, read> open_;
  std::map<address, page_stream> clients_;
  std::set<address> unflushed_;

  // What the reads wait for. An id may stay in a vector after its read has gone.
  std::set<std::pair<seqnum, read_id>> awaiting_position_;
  std::vector<read_id> awaiting_index_;
  std::map<std::string, std::set<read_id>> watchers_;
  std::set<std::pair<instant, read_id>> alarms_;
  /// The few that are fetching, each with the batch that it needs next, and those in line for that.
  /// One that holds its page while it waits for the index is among them, and needs no batch.
  std::map<read_id, frame_key> fetching_;
  std::deque<read_id> awaiting_turn_;
  std::vector<read_id> unlisted_;
  std::size_t delegated_bytes_ = 0;
  std::deque<read_id> awaiting_budget_;
};

}  // namespace quipu
