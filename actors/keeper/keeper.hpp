#pragma once

#include <memory>

#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "actors/tuning.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// Keeps a node's journal in step with the index, in the background: it drops what is dead, fetches
/// what is missing or damaged, and tells its supervisor what the node holds.
class keeper final : public role {
public:
  keeper(std::shared_ptr<journal> frames, const tuning& rates, metrics& counters,
         std::uint64_t seed);
  ~keeper() override;

  void start(outbox& out) override;
  void receive(const envelope& mail, outbox& out) override;
  void wake(outbox& out) override;
  boost::json::object inspect() const override;

private:
  struct jobs;
  std::unique_ptr<jobs> jobs_;
};

}  // namespace quipu
