#include "actors/queue/collection.hpp"

#include <map>

namespace quipu::queues {
namespace {

constexpr std::size_t part_bytes = 768_KiB;
/// A step takes about as many bytes as this many leases or memos of a snapshot.
constexpr std::size_t items_per_step = 16;

/// The first record of the stream that no cursor has passed.
seqnum unread_from(const queue_state& state, const stream& littered) {
  const progress& at = state.progress();
  if (littered.of == stream::kind::lane) {
    return at.lanes.at(littered.number).next;
  }
  if (littered.of == stream::kind::shelf && littered.number >= at.shelf) {
    return littered.number == at.shelf ? at.shelf_next : no_seqnum;
  }
  // The records that go with a step follow it in its entry.
  return after(state.last(), limits::entry_records);
}

void append_parts(errands& io, queue_state& state, std::shared_ptr<std::vector<step>> parts,
                  std::size_t index, seqnum first) {
  step& part = parts->at(index);
  part.previous = state.last();
  part.snapshot = first;
  io.append(entry_of(part, io.book()), [&io, &state, parts, index, first](const receipt& written) {
    state.apply(parts->at(index), written.seq, written.time);
    if (index + 1 < parts->size()) {
      append_parts(io, state, parts, index + 1, index == 0 ? written.seq : first);
    }
  });
}

/// An entry at a time, so that none is accepted after one that failed.
void trim_then_restate(errands& io, queue_state& state, std::vector<trim> garbage, bool restates) {
  if (garbage.empty()) {
    if (restates) {
      append_parts(io, state, std::make_shared<std::vector<step>>(snapshot_of(state)), 0,
                   no_seqnum);
    }
    return;
  }
  const std::size_t left = garbage.size() - std::min(garbage.size(), limits::entry_trims);
  entry trims{std::vector<trim>{garbage.begin() + left, garbage.end()},
              {{io.book(), steps_tag, state.last()}}};
  garbage.resize(left);
  io.append(std::move(trims),
            [&io, &state, restates, garbage = std::move(garbage)](const receipt&) mutable {
              trim_then_restate(io, state, std::move(garbage), restates);
            });
}

}  // namespace

std::vector<trim> garbage_of(const queue_state& state, const std::string& book, seqnum last_keyed) {
  std::map<stream, seqnum> floors;
  for (const stream& each : state.litter()) {
    floors.emplace_hint(floors.end(), each, unread_from(state, each));
  }
  const auto spare = [&](const stream& home, seqnum needed) {
    if (const auto found = floors.find(home); found != floors.end()) {
      found->second = std::min(found->second, needed);
    }
  };
  for (const auto& [id, held] : state.held()) {
    spare(held.stream, held.place);
    if (held.pin != no_seqnum) {
      spare({stream::kind::pin, raw(id)}, held.pin);
    }
  }
  std::vector<trim> trims{{book, "", state.last()},
                          {book, inbox_tag, state.progress().inbox},
                          {book, keyed_tag, last_keyed}};
  for (const auto& [littered, floor] : floors) {
    trims.push_back({book, littered.tag(), floor});
  }
  std::erase_if(trims, [](const trim& each) { return each.before == no_seqnum; });
  return trims;
}

std::vector<step> snapshot_of(const queue_state& state) {
  std::vector<step> parts{{.progress = state.progress()}};
  std::size_t bytes = 0;
  const auto part_for = [&](std::size_t more) -> step& {
    if (bytes >= part_bytes) {
      parts.push_back({.progress = state.progress()});
      bytes = 0;
    }
    bytes += more;
    return parts.back();
  };
  for (const auto& [id, held] : state.held()) {
    part_for(bytes_of(held)).changes.push_back({held});
  }
  for (const memo& each : state.memos()) {
    part_for(bytes_of(each)).memos.push_back(each);
  }
  parts.back().forgotten = state.forgotten();
  parts.back().ends_snapshot = true;
  return parts;
}

bool is_worth_restating(const queue_state& state) {
  return state.weight() * items_per_step >= state.held().size() + state.memos().size();
}

void collect(errands& io, queue_state& state, seqnum last_keyed, bool restates) {
  if (state.weight() != 0) {
    trim_then_restate(io, state, garbage_of(state, io.book(), last_keyed), restates);
  }
}

}  // namespace quipu::queues
