#include "messages/frames.hpp"

#include <algorithm>

namespace quipu {

lane lane_from(wire::Lane::Reader stored) {
  return {color_id{stored.getColor()}, term_id{stored.getTerm()}, shard_id{stored.getShard()}};
}

void write(wire::Lane::Builder to, const lane& from) {
  to.setColor(raw(from.color));
  to.setTerm(raw(from.term));
  to.setShard(raw(from.shard));
}

frame_key key_of(const message& frame) {
  if (frame.is<wire::Cut>()) {
    const auto cut = frame.as<wire::Cut>();
    return {{color_id{cut.getColor()}, term_id{cut.getTerm()}, metalog_shard}, cut.getNumber()};
  }
  const auto batch = frame.as<wire::Batch>();
  return {{color_id{batch.getColor()}, term_id{batch.getTerm()}, shard_id{batch.getShard()}},
          batch.getNumber()};
}

message frame_in(const lane& where, buffer bytes) {
  return where.shard == metalog_shard ? message::of<wire::Cut>(std::move(bytes))
                                      : message::of<wire::Batch>(std::move(bytes));
}

message head_of(wire::Batch::Reader batch) {
  std::size_t bytes = batch.totalSize().wordCount * sizeof(capnp::word);
  for (const auto submission : batch.getSubmissions()) {
    bytes -= submission.getBodies().size();
  }
  draft<wire::Batch> head{bytes};
  head->setColor(batch.getColor());
  head->setTerm(batch.getTerm());
  head->setShard(batch.getShard());
  head->setNumber(batch.getNumber());
  head->setForm(wire::Batch::Form::HEAD);
  head->setCut(batch.getCut());
  head->setTime(batch.getTime());
  head->setApplied(batch.getApplied());
  auto copies = head->initSubmissions(batch.getSubmissions().size());
  auto copy = copies.begin();
  for (const auto submission : batch.getSubmissions()) {
    copy->setWriter(submission.getWriter());
    copy->setFirstCounter(submission.getFirstCounter());
    copy->setSeen(submission.getSeen());
    copy->setEntries(submission.getEntries());
    copy->setRecords(submission.getRecords());
    ++copy;
  }
  return head.done();
}

std::optional<message> cut_of(wire::Batch::Reader batch) {
  if (batch.getCut() == 0) {
    return std::nullopt;
  }
  draft<wire::Cut> cut{0};
  cut->setColor(batch.getColor());
  cut->setTerm(batch.getTerm());
  cut->setNumber(batch.getCut());
  cut->setTime(batch.getTime());
  cut->setShard(batch.getShard());
  cut->setBatch(batch.getNumber());
  return cut.done();
}

std::uint32_t ordered_through(wire::Cut::Reader cut, shard_id shard) {
  if (cut.hasProgress()) {
    return cut.getProgress()[raw(shard)];
  }
  return shard_id{cut.getShard()} == shard ? cut.getBatch() : 0;
}

batch_records::batch_records(message batch) : batch_{std::move(batch)} {
  const auto stored = batch_.as<wire::Batch>();
  ensure(stored.getForm() != wire::Batch::Form::HEAD, "records are read from a batch with bodies");
  std::size_t first = 0;
  for (const auto submission : stored.getSubmissions()) {
    parts_.push_back({first, submission.getRecords(), view_of(submission.getBodies())});
    first += submission.getRecords().size();
  }
  if (stored.getForm() == wire::Batch::Form::THINNED) {
    kept_ = vector_of<std::uint16_t>(stored.getKept());
  }
}

std::optional<stored_record> batch_records::at(std::size_t index) const {
  if (kept_) {
    const auto found = std::lower_bound(kept_->begin(), kept_->end(), index);
    if (found == kept_->end() || *found != index) {
      return std::nullopt;
    }
    index = found - kept_->begin();
  }
  const auto starts_after = [](std::size_t at, const part& each) { return at < each.first; };
  const auto& holder =
      *std::prev(std::upper_bound(parts_.begin(), parts_.end(), index, starts_after));
  ensure(index - holder.first < holder.records.size(), "a named record is in its batch");
  const auto head = holder.records[index - holder.first];
  return stored_record{head, holder.bodies.substr(head.getOffset(), head.getSize())};
}

std::uint32_t mark::progress_of(shard_id shard) const {
  return raw(shard) < progress.size() ? progress[raw(shard)] : 0;
}

bool mark::covers(const frame_key& key) const {
  if (key.lane.term != term) {
    return key.lane.term < term;
  }
  return key.number <= (key.lane.shard == metalog_shard ? cut : progress_of(key.lane.shard));
}

mark mark_from(wire::Mark::Reader stored) {
  return {term_id{stored.getTerm()},
          stored.getCut(),
          stored.getCounter(),
          log_time_at(stored.getTime()),
          vector_of<std::uint32_t>(stored.getProgress()),
          vector_of<std::uint32_t>(stored.getProven())};
}

void write(wire::Mark::Builder to, const mark& from) {
  to.setTerm(raw(from.term));
  to.setCut(from.cut);
  to.setCounter(from.counter);
  to.setTime(raw(from.time));
  fill(to.initProgress(from.progress.size()), from.progress);
  fill(to.initProven(from.proven.size()), from.proven);
}

}  // namespace quipu
