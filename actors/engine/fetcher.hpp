#pragma once

#include <map>

#include "actors/engine/color_view.hpp"
#include "actors/role.hpp"
#include "messages/disk.capnp.h"
#include "storage/lru_cache.hpp"

namespace quipu {

/// Asks one journal after another for frames, which then reach the engine like any others. A frame
/// never changes, so any node that has it will do, and no record of who holds what is needed.
class fetcher {
public:
  fetcher(const color_view& view, std::uint64_t seed) : view_{view}, next_id_{seed >> 1U} {}

  /// Does nothing if `first` is already being fetched.
  void fetch(const frame_key& first, std::uint32_t count, bool heads, outbox& out);
  void on(wire::Fetched::Reader reply, outbox& out);
  void tick(outbox& out);

  /// The frames that no node could supply, since the last call.
  std::vector<frame_key> take_missing() { return std::exchange(missing_, {}); }
  bool busy() const { return !requests_.empty(); }

private:
  struct request {
    frame_key first;
    std::uint32_t count = 0;
    bool heads = false;
    /// The last is being asked.
    std::vector<node_id> sources;
    /// Unset while it waits to be sent.
    std::optional<instant> deadline;
  };

  void ask(request wanted, outbox& out);
  void send_due(outbox& out);
  void ask_next(request wanted, outbox& out);

  const color_view& view_;
  std::uint64_t next_id_;
  std::map<std::uint64_t, request> requests_;
  lru_cache<lane, node_id> last_source_{std::size_t{1} << 20U};
  std::vector<frame_key> missing_;
};

}  // namespace quipu
