#pragma once

#include "tests/simulation/checks/trial.hpp"

namespace quipu::simulation {

/// Small segments and prompt checkpoints, so that a short story reaches them.
tuning brisk_tuning();

/// A cluster that is up and whole, and the words to tell a directed scenario in. Most let time
/// pass. Set QUIPU_TRACE to 1 or 2 to see what happens.
class story : public trial {
public:
  using seqnums = std::vector<seqnum>;

  explicit story(const shape& cluster = {}, const tuning& tuned = brisk_tuning());

  entry record(const std::string& book, std::size_t bytes = 0);
  /// On a connection of its own.
  const operation& begin(node& through, operation::any_request request, duration timeout = 10s);
  const operation& ask(node& through, operation::any_request request, duration timeout = 10s);
  /// These two must succeed.
  seqnum write(node& through, entry request);
  seqnums read(node& through, const std::string& book);
  seqnum append(node& through, const std::string& book = "a") {
    return write(through, record(book));
  }

  void wait(duration span) { around.events.run_for(span); }
  /// Until the live term has no role on the node.
  void wait_for_term_without(const node& gone);
  const placement& placed() const { return wire.latest_placement(wire.color_named("main")); }
  /// 0 is the primary.
  node& sequencer(std::size_t rank) { return *around.find(placed().sequencers.at(rank)); }
  /// What `main` waits for, by the node's status, or "".
  std::string waiting_for(node& asked);

  /// Flips a bit at each place in the node's journal that holds `text`, and counts them.
  static std::size_t damage(node& holder, std::string_view text);
  static bool holds(const node& holder, std::string_view text);

  /// Starts any node that is down, demands recovery, and checks all that was seen.
  void finish();

  node& n1 = around.nodes[0];
  node& n2 = around.nodes[1];
  node& n3 = around.nodes[2];
};

/// 0 if the operation succeeded.
error_code code_of(const operation& done);
story::seqnums seqnums_in(const operation& read);
const std::string& data_of(const entry& append);

}  // namespace quipu::simulation
