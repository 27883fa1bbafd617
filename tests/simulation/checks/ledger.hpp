#pragma once

#include "actors/placement.hpp"
#include "messages/frames.hpp"
#include "tests/simulation/world/world.hpp"

namespace quipu::simulation {

/// The log as the wire shows it: every batch and cut, and how far each term came. It objects as
/// soon as two nodes tell different stories.
class ledger {
public:
  struct proposed_cut {
    message cut;
    instant proposed;
    log_time true_time;
  };

  explicit ledger(world& around) : world_{around} {}

  void observe(const envelope& mail);

  color_id color_named(const std::string& name) const { return colors_.at(name); }
  /// In order, across all terms.
  std::vector<const proposed_cut*> committed_cuts(color_id color) const;
  const message& batch(const frame_key& key) const { return batches_.at(key); }
  /// Of the newest term that has begun.
  const placement& latest_placement(color_id color) const;
  /// Of all colors.
  std::size_t terms_begun() const { return terms_begun_; }

private:
  struct term_story {
    std::optional<placement> placed;
    std::map<std::uint32_t, proposed_cut> cuts;
    /// In tree order: what each replica of each shard has acknowledged.
    std::map<std::pair<std::uint32_t, node_id>, std::uint32_t> synced;
    std::uint32_t committed = 0;
    std::optional<std::uint32_t> end;
  };

  void on_frame(const envelope& mail);
  void on_cut(const frame_key& key, const message& cut);
  void on_progress(const address& replica, std::uint32_t synced);
  void on_view(wire::View::Reader view, color_id color);
  void on_layout(const message& layout);
  static void check_end(const term_story& story, term_id term);

  world& world_;
  std::map<std::string, color_id> colors_;
  std::map<color_id, std::map<term_id, term_story>> terms_;
  std::map<frame_key, message> batches_;
  /// By cluster and version.
  std::map<std::pair<std::uint64_t, std::uint64_t>, message> layouts_;
  std::size_t terms_begun_ = 0;
};

}  // namespace quipu::simulation
