#pragma once

#include <memory>
#include <optional>

#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "messages/disk.capnp.h"
#include "storage/journal.hpp"

namespace quipu {

/// Serves a node's stored batches and cuts to any actor in the cluster.
class journal_reader final : public role {
public:
  journal_reader(std::shared_ptr<journal> frames, metrics& counters);

  void receive(const envelope& mail, outbox& out) override;
  boost::json::object inspect() const override;

private:
  void on_fetch(wire::Fetch::Reader fetch, const address& asker, outbox& out);
  void on_survey(wire::Survey::Reader survey, const address& asker, outbox& out);

  /// Nothing if the frame is absent or damaged. The journal remembers damage for the keeper.
  std::optional<message> read(const frame_key& key);

  std::shared_ptr<journal> journal_;
  metrics& metrics_;
  std::uint64_t fetches_ = 0;
  std::uint64_t read_bytes_ = 0;
};

}  // namespace quipu
