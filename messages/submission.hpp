#pragma once

#include <span>
#include <vector>

#include "messages/log.capnp.h"
#include "messages/logbook.hpp"
#include "messages/message.hpp"

namespace quipu {

/// Whose entries a submission holds. The default is no writer's, and is not deduplicated.
struct writer_turn {
  writer_id writer{};
  std::uint64_t first_counter = 0;
  std::uint64_t seen = 0;
};

/// Packs entries that passed `check`, which said that they take `bytes` in all.
message submission_of(const writer_turn& turn, const std::vector<const entry*>& entries,
                      std::size_t bytes);
message enrollment();

std::size_t record_count(const entry& request);
/// None, one or many, by the kind of entry.
std::span<const trim> trims_of(const entry& request);
std::vector<wire::Trim::Reader> trims_of(wire::Entry::Reader stored);

}  // namespace quipu
