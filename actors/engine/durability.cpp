#include "actors/engine/durability.hpp"

namespace quipu {

using namespace std::chrono_literals;

constexpr duration standstill_patience = 40ms;

void durability::on(wire::Progress::Reader report, const address& replica) {
  if (!view_.live || replica.term != view_.term) {
    return;
  }
  if (std::exchange(term_, view_.term) != view_.term) {
    shards_.clear();
  }
  const auto shard = static_cast<shard_id>(replica.index);
  const auto& replicas = view_.live->shards.at(raw(shard)).replicas;
  auto& synced = shards_[shard].synced;
  synced.resize(replicas.size());
  synced.at(std::ranges::find(replicas, replica.node) - replicas.begin()) = report.getSynced();
  follower_.note_durable(term_, shard, std::ranges::min(synced));
}

void durability::on(wire::Durable::Reader news) {
  follower_.note_durable(term_id{news.getTerm()}, shard_id{news.getShard()}, news.getBatch());
  follower_.commit(term_id{news.getTerm()}, news.getCommitted());
}

void durability::on_question(const address& engine, outbox& out) const {
  for (const auto& [shard, own] : shards_) {
    out.send(engine, news_of(shard, own.announced));
  }
}

void durability::announce(outbox& out) {
  for (auto& [shard, own] : shards_) {
    const std::uint32_t durable = std::ranges::min(own.synced);
    if (std::exchange(own.announced, durable) == durable || !view_.live) {
      continue;
    }
    const message news = news_of(shard, durable);
    for (const node_id node : view_.live->followers) {
      if (view_.reaches(node)) {
        out.send({node, role_kind::engine, color_}, news);
      }
    }
  }
}

message durability::news_of(shard_id shard, std::uint32_t batch) const {
  draft<wire::Durable> news{0};
  news->setTerm(raw(term_));
  news->setShard(raw(shard));
  news->setBatch(batch);
  news->setCommitted(follower_.at().term == term_ ? follower_.at().cut : 0);
  return news.done();
}

void durability::tick(outbox& out) {
  if (out.now < next_look_) {
    return;
  }
  next_look_ = out.now + standstill_patience;
  const std::pair at{follower_.at().term, follower_.at().cut};
  if (std::exchange(stood_at_, at) != at || !busy()) {
    return;
  }
  const message question = draft<wire::AskDurable>{0}.done();
  for (const node_id node : view_.live->engines) {
    if (view_.reaches(node)) {
      out.send({node, role_kind::engine, color_}, question);
    }
  }
}

bool durability::busy() const {
  return view_.live && view_.live->order() == color_order::TREE && follower_.awaits_commit();
}

}  // namespace quipu
