#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// Appends the batches and cuts of all of a node's roles, so that one sync serves all that wait.
class journal_writer final : public role {
public:
  journal_writer(std::shared_ptr<journal> frames, metrics& counters);

  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  void wake(outbox& out) override;
  boost::json::object inspect() const override;

private:
  void acknowledge(outbox& out);
  void give_up(const error& why, outbox& out);
  void reopen_later(outbox& out);
  message health();

  std::shared_ptr<journal> journal_;
  metrics& metrics_;
  std::vector<frame> waiting_;
  /// Of each waiting frame, unless it is a cut that came inside its batch.
  std::vector<std::optional<address>> senders_;
  /// Set until the journal has been reopened. Frames that arrive meanwhile are discarded.
  std::optional<error> failure_;
  duration reopen_delay_{};
  instant reopened_at_{};
  std::uint64_t segment_ = 0;
  std::uint64_t syncs_ = 0;
  std::uint64_t frames_ = 0;
};

}  // namespace quipu
