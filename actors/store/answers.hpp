#pragma once

#include <span>

#include "actors/store/replays.hpp"

// Builds the replies to reads. The store has been refreshed at a position no lower than `at`.

namespace quipu::stores {

struct reading {
  replays& source;
  shared_store store;
  seqnum at{};
  callback<message> done;
};

void answer(const get_request& request, reading job);
void answer(const list_request& request, reading job);
/// Waits for a first version while `call` is open and has time.
void answer(const versions_request& request, reading job, const incoming_call& call);

/// An object at a seqnum.
struct sought {
  std::string key;
  seqnum at{};
  view found;
};

inline constexpr std::size_t page_bytes = 2_MiB;

/// Finds the states of the first items, a wave at a time, until their values pass `most_bytes`.
/// Without `values`, each of those is `null`.
void find_states(const reading& job, std::vector<sought> items, bool values, std::size_t most_bytes,
                 callback<std::vector<sought>> done);

message objects_reply(std::span<const sought> objects, seqnum through,
                      std::span<const seqnum> tails = {},
                      const std::optional<std::string>& next = {});

}  // namespace quipu::stores
