#pragma once

#include <memory>

#include "actors/engine/color_view.hpp"
#include "actors/engine/engine_status.hpp"
#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "actors/tuning.hpp"

namespace quipu {

class open_engine;

/// A node's way into one color: it takes appends, keeps an index, and answers reads. It opens its
/// index once; if that index fails or falls hopelessly behind, it asks to be replaced.
class engine final : public role {
public:
  /// With `copy_index`, a peer's index first replaces this node's, if any peer has one.
  engine(color_id color, bool copy_index, const tuning& tuned, metrics& meters, std::uint64_t seed);
  ~engine() override;

  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  void wake(outbox& out) override;
  boost::json::object inspect() const override;

private:
  void on(wire::View::Reader view, outbox& out);
  void give_up(bool copy, bool failed, const std::string& why, outbox& out);

  color_id color_;
  bool copy_index_;
  tuning tuned_;
  metrics& metrics_;
  /// Also tells the tables' answers to this engine from those to the one that it replaced.
  std::uint64_t seed_;

  color_view view_;
  bool asked_to_open_ = false;
  std::unique_ptr<open_engine> open_;
  std::optional<engine_status> reported_;
};

}  // namespace quipu
