#pragma once

#include "actors/sequencer/sequencer.hpp"
#include "actors/tree/merged_requests.hpp"

namespace quipu {

/// The tree node that numbers a color's cuts. Its counter is in memory alone: if it is lost, the
/// term ends, and the shards show how far it had come.
class tree_owner final : public sequencer {
public:
  /// The term's cuts are all later than `start`, the time at which the last term ended.
  tree_owner(std::string name, const address& self, log_time start)
      : sequencer{self}, name_{std::move(name)}, clock_{start} {}

  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  boost::json::object inspect() const override;

private:
  std::string name_;
  cut_clock clock_;
  merged_requests gathering_;
  std::uint64_t requests_ = 0;
};

}  // namespace quipu
