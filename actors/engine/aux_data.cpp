#include "actors/engine/aux_data.hpp"

namespace quipu {

using namespace std::chrono_literals;

constexpr duration backup_patience = 1s;

void aux_data::get(read_id read, const run& record, outbox& out) {
  ask_backups(read, record, std::nullopt, out);
}

void aux_data::cache(const run& record, std::string_view value) {
  cache_.put({record.batch_in(color_), record.index}, buffer::copy_of(value), value.size());
}

void aux_data::set(read_id read, const run& record, std::string_view value, outbox& out) {
  cache(record, value);
  const message news = ask_backups(read, record, value, out);
  for (const auto& peer : view_.peers) {
    out.send({peer.node, role_kind::engine, color_}, news);
  }
}

// The backups are the replicas that the record's shard number has in the live term.
message aux_data::ask_backups(read_id read, const run& record,
                              std::optional<std::string_view> value, outbox& out) {
  const frame_key batch = record.batch_in(color_);
  draft<wire::Aux> question{value.value_or("").size()};
  question->setId(raw(read));
  write(question->initLane(), batch.lane);
  question->setBatch(batch.number);
  question->setIndex(record.index);
  if (value) {
    question->setValue(as_data(*value));
  }
  message sent = question.done();
  std::vector<node_id> backups;
  if (view_.live) {
    backups = view_.live->shards[raw(record.shard) % view_.live->shards.size()].replicas;
    std::erase_if(backups,
                  [&](node_id each) { return each != out.self.node && !view_.reaches(each); });
  }
  if (backups.empty()) {
    backups.push_back(out.self.node);
  }
  for (const node_id node : backups) {
    out.send({node, role_kind::tables}, sent);
  }
  requests_[read] = {
      {batch, record.index}, value.has_value(), backups.size(), out.now + backup_patience};
  return sent;
}

void aux_data::on(wire::Aux::Reader news) {
  cache_.put({{lane_from(news.getLane()), news.getBatch()}, news.getIndex()},
             buffer::copy_of(view_of(news.getValue())), news.getValue().size());
}

void aux_data::on(wire::AuxReply::Reader reply) {
  const auto asked = requests_.find(read_id{reply.getId()});
  if (asked == requests_.end()) {
    return;
  }
  // A value that was set meanwhile is newer than the backup's.
  if (reply.hasValue() && cache_.find(asked->second.record) == nullptr) {
    cache_.put(asked->second.record, buffer::copy_of(view_of(reply.getValue())),
               reply.getValue().size());
  }
  if (reply.hasValue() || --asked->second.unanswered == 0) {
    finish(asked->first);
  }
}

void aux_data::finish(read_id read) {
  const request asked = requests_.extract(read).mapped();
  const buffer* value = cache_.find(asked.record);
  if (asked.is_set) {
    results_.push_back({read, buffer{}});
  } else {
    results_.push_back({read, value != nullptr ? std::optional{*value} : std::nullopt});
  }
}

void aux_data::tick(instant now) {
  for (auto each = requests_.begin(); each != requests_.end();) {
    if (const auto current = each++; current->second.deadline <= now) {
      finish(current->first);
    }
  }
}

}  // namespace quipu
