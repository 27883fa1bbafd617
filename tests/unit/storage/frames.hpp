#pragma once

#include "actors/disk/stored_frame.hpp"
#include "actors/role.hpp"
#include "messages/frames.hpp"
#include "tests/unit/storage/disks.hpp"

namespace quipu {

inline constexpr std::size_t batch_records_count = 8;
inline constexpr std::size_t body_bytes = 1000;

inline std::uint64_t body_id(const frame_key& key, std::size_t record) {
  return ((raw(key.lane.term) * 10ULL + raw(key.lane.shard)) * 10000 + key.number) * 10 + record;
}

inline std::string body_of(const frame_key& key, std::size_t record) {
  return filler(body_id(key, record), body_bytes);
}

/// Text that only this frame holds.
inline std::string signature_of(const frame_key& key) {
  const std::uint64_t time = 0x5151515100000000 + key.number;
  return key.lane.shard == metalog_shard
             ? std::string{reinterpret_cast<const char*>(&time), sizeof time}
             : body_of(key, 0).substr(0, 20);
}

inline message cut_for(const frame_key& key) {
  draft<wire::Cut> cut;
  cut->setTerm(raw(key.lane.term));
  cut->setNumber(key.number);
  cut->setTime(0x5151515100000000 + key.number);
  return cut.done();
}

/// Its records are spread over two submissions.
inline message batch_for(const frame_key& key) {
  draft<wire::Batch> batch{batch_records_count * (body_bytes + 64)};
  batch->setTerm(raw(key.lane.term));
  batch->setShard(raw(key.lane.shard));
  batch->setNumber(key.number);
  std::size_t index = 0;
  for (auto submission : batch->initSubmissions(2)) {
    std::string bodies;
    for (auto record : submission.initRecords(batch_records_count / 2)) {
      record.setBook("book");
      record.setOffset(bodies.size());
      record.setSize(body_bytes);
      bodies += body_of(key, index++);
    }
    submission.setBodies(as_data(bodies));
  }
  return batch.done();
}

inline message frame_for(const frame_key& key) {
  return key.lane.shard == metalog_shard ? cut_for(key) : batch_for(key);
}

inline void store(journal& log, const message& batch_or_cut) {
  must(log.append(std::vector{stored_frame(batch_or_cut)}));
}

/// Removes the mail from an outbox.
inline std::vector<envelope> take_mail(outbox& out) {
  std::vector<envelope> mail;
  for (const auto& each : std::exchange(out.effects, {})) {
    if (const auto* sent = std::get_if<envelope>(&each)) {
      mail.push_back(*sent);
    }
  }
  return mail;
}

}  // namespace quipu
