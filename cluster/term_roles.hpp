#pragma once

#include <set>

#include "cluster/situation.hpp"

namespace quipu {

/// A node's sequencers, tree nodes and replicas. It starts each at most once, and sealing a term
/// stops them for good; no later boot is named by the placement, so a seal needs no sync.
class term_roles {
public:
  explicit term_roles(roster& nodes) : nodes_{nodes} {}

  /// Stops the roles of terms that have ended, and starts those of new ones.
  void follow(const layout& agreed, std::uint32_t journal_opening, outbox& out);
  /// Seals the color's live term, if this node has a part in it.
  void seal(color_id color, const std::string& cause, outbox& out, node_id asked_by = {});
  void seal_all(const std::string& cause, outbox& out);
  void seal_shared_with(node_id peer, const std::string& cause, outbox& out);

  void on(wire::Seal::Reader request, const address& asker, outbox& out);
  void on(wire::Surveyed::Reader survey, outbox& out);
  /// The host has already stopped it.
  void on_crashed(const address& actor, const std::string& cause, outbox& out);

  bool runs(const address& actor) const;
  std::optional<instant> sealed_since(color_id color) const;

private:
  struct term {
    placement placed;
    std::uint32_t journal_opening = 0;
    std::vector<address> actors;
    std::optional<instant> sealed;
    std::set<address> askers;
    instant resurvey_at;
  };

  void begin(const layout& agreed, const color_state& color, term& started, outbox& out);
  std::optional<std::string> obstacle(const layout& agreed, const placement& placed) const;
  static void stop(term& running, outbox& out);

  roster& nodes_;
  /// The live term of each color in which this node has a part.
  std::map<color_id, term> terms_;
};

}  // namespace quipu
