#pragma once

#include <set>

#include "actors/role.hpp"

namespace quipu {

/// Stores one shard's batches for one term, and tells a listener how far it has come: the primary,
/// or in tree order the shard's engine.
class replica final : public role {
public:
  explicit replica(const address& listener) : listener_{listener} {}

  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  boost::json::object inspect() const override;

private:
  void on_synced(std::uint32_t number);

  address listener_;
  std::uint64_t received_bytes_ = 0;
  std::uint32_t synced_ = 0;
  std::uint32_t reported_ = 0;
  // A batch that arrives before this actor starts comes by way of the supervisor, and so may be
  // overtaken.
  std::set<std::uint32_t> synced_early_;
};

}  // namespace quipu
