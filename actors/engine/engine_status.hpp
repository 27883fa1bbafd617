#pragma once

#include <string>

#include "messages/frames.hpp"
#include "messages/view.capnp.h"

namespace quipu {

/// See EngineStatus in view.capnp.
struct engine_status {
  bool ready = false;
  mark saved;
  std::uint64_t deaths = 0;
  std::string waiting_for;
  bool uses_caches = false;

  bool operator==(const engine_status&) const = default;
};

inline engine_status status_from(wire::EngineStatus::Reader stored) {
  return {stored.getReady(), mark_from(stored.getSaved()), stored.getDeaths(),
          stored.getWaitingFor(), stored.getUsesCaches()};
}

inline void write(wire::EngineStatus::Builder to, const engine_status& from) {
  to.setReady(from.ready);
  write(to.initSaved(), from.saved);
  to.setDeaths(from.deaths);
  to.setWaitingFor(as_text(from.waiting_for));
  to.setUsesCaches(from.uses_caches);
}

}  // namespace quipu
