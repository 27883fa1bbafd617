#include "actors/keeper/dropping.hpp"

#include <map>

#include "messages/frames.hpp"
#include "messages/repair.capnp.h"

namespace quipu {
namespace {

void forget_aux(const std::vector<frame_key>& dropped, outbox& out) {
  std::map<lane, std::vector<std::uint32_t>> numbers;
  for (const auto& key : dropped) {
    if (key.lane.shard != metalog_shard) {
      numbers[key.lane].push_back(key.number);
    }
  }
  for (const auto& [where, batches] : numbers) {
    draft<wire::ForgetAux> forget{batches.size() * sizeof(std::uint32_t)};
    write(forget->initLane(), where);
    fill(forget->initNumbers(batches.size()), batches);
    out.send(out.local(role_kind::tables), forget.done());
  }
}

}  // namespace

result<> drop_with_aux(journal& frames, const std::vector<frame_key>& dead, outbox& out) {
  return dead.empty() ? result<>{} : frames.drop(dead).map([&] { forget_aux(dead, out); });
}

}  // namespace quipu
