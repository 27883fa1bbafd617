#pragma once

#include <deque>
#include <set>

#include "actors/disk/journal_reader.hpp"
#include "actors/keeper/duties.hpp"
#include "actors/keeper/keeper.hpp"
#include "tests/unit/storage/frames.hpp"

namespace quipu {

/// A keeper on node 1, with scripted indexes on any node, and readers on nodes 2 and 3.
class keeper_rig : public journal_on<> {
public:
  static constexpr std::uint8_t all_live = 0xff;

  /// Sends `duties` and `sources`, starting the keeper the first time, and lets time pass.
  void run_for(duration span);
  /// Stores the batches here, or on a peer, and lists all their records as live.
  void add_batches(journal& holder, const frame_key& first, std::uint32_t count);
  bool has(const frame_key& key) { return !must(log->list({key, key}, 1)).empty(); }
  bool has_whole(const frame_key& key);
  /// From the last Holdings.
  std::optional<bool> reported_whole(const lane& asked) const;
  wire::Holdings::Reader report() const { return reports.back().as<wire::Holdings>(); }

  boost::json::object inspect() const { return keeper_->inspect(); }

  tuning rates;
  metrics counters;
  std::map<node_id, journal_on<>> peers;
  color_duties duties{.indexes = {node_id{1}, node_id{2}}};
  /// Colors 1 and up that exist too, with the same duties as color 0.
  std::vector<color_id> more_colors;
  color_id last_color{};
  std::vector<node_id> sources{node_id{2}, node_id{3}};
  /// The live records of each batch, as a bitmap.
  std::map<frame_key, std::uint8_t> manifest;
  mark indexed{.term = term_id{9}};
  std::set<node_id> silent;

  std::vector<message> reports;
  std::set<frame_key> forgotten;
  std::vector<std::string> warnings;
  std::size_t requests = 0;
  std::size_t wakes = 0;

private:
  message duties_message() const;
  void write_duties(wire::Duties::Color::Builder color) const;
  message manifest_page(wire::ListManifest::Reader request) const;
  void carry_out_effects();
  void answer(const envelope& mail);

  std::optional<keeper> keeper_;
  outbox out_{.self = {node_id{1}, role_kind::keeper}};
  std::deque<envelope> inbox_;
  instant wake_at_ = instant::max();
};

}  // namespace quipu
