#include "actors/keeper/thinning.hpp"

#include <algorithm>
#include <bit>

#include "messages/frames.hpp"

namespace quipu {
namespace {

/// About the least that a record's book, tags and bounds take.
constexpr std::size_t record_head_bytes = 40;

std::size_t live_count(const live_batch& batch) {
  std::size_t count = 0;
  for (const char byte : batch.live) {
    count += std::popcount(static_cast<unsigned char>(byte));
  }
  return count;
}

std::vector<std::uint16_t> live_indexes(const live_batch& batch) {
  std::vector<std::uint16_t> indexes;
  for (std::size_t index = 0; index < batch.live.size() * 8; ++index) {
    if ((static_cast<unsigned char>(batch.live[index / 8]) >> (index % 8) & 1U) != 0) {
      indexes.push_back(index);
    }
  }
  return indexes;
}

void write_records(wire::Submission::Builder to, const std::vector<stored_record>& records,
                   std::size_t body_bytes) {
  auto heads = to.initRecords(records.size());
  char* const bodies = to.initBodies(body_bytes).asChars().begin();
  std::size_t offset = 0;
  for (capnp::uint index = 0; index < records.size(); ++index) {
    heads.setWithCaveats(index, records[index].head);
    heads[index].setOffset(offset);
    offset += records[index].body.copy(bodies + offset, records[index].body.size());
  }
}

}  // namespace

bool is_complete(const listed_frame& stored, const live_batch& batch) {
  return !stored.damaged && stored.records >= live_count(batch);
}

bool is_complete(const message& copy, const live_batch& batch) {
  const auto stored = copy.as<wire::Batch>();
  if (stored.getForm() != wire::Batch::Form::THINNED) {
    return stored.getForm() == wire::Batch::Form::WHOLE;
  }
  return std::ranges::includes(vector_of<std::uint16_t>(stored.getKept()), live_indexes(batch));
}

bool is_mostly_dead(const listed_frame& stored, const live_batch& batch) {
  const std::size_t live = live_count(batch);
  return live < stored.records && 2 * (batch.body_bytes + live * record_head_bytes) < stored.size;
}

message thinned(const message& copy, const live_batch& batch) {
  const batch_records all{copy};
  const auto kept = live_indexes(batch);
  std::vector<stored_record> records;
  std::size_t body_bytes = 0;
  std::size_t head_bytes = 0;
  for (const auto index : kept) {
    records.push_back(all.at(index).value());
    body_bytes += records.back().body.size();
    head_bytes += records.back().head.totalSize().wordCount * sizeof(capnp::word) + sizeof index;
  }
  draft<wire::Batch> thin{body_bytes + head_bytes + 64};
  thin->setColor(raw(batch.key.lane.color));
  thin->setTerm(raw(batch.key.lane.term));
  thin->setShard(raw(batch.key.lane.shard));
  thin->setNumber(batch.key.number);
  thin->setForm(wire::Batch::Form::THINNED);
  fill(thin->initKept(kept.size()), kept);
  write_records(thin->initSubmissions(1)[0], records, body_bytes);
  return thin.done();
}

}  // namespace quipu
