#include "actors/engine/reads.hpp"
#include "messages/limits.hpp"

// Where reads wait, and what takes them up again. reads.cpp has the stages in between.

namespace quipu {

auto reads::find(read_id id) -> read* {
  const auto found = open_.find(id);
  return found == open_.end() ? nullptr : &found->second;
}

void reads::resume(read_id id, outbox& out) {
  if (read* asked = find(id)) {
    settle(*asked, advance(*asked, out));
  }
}

void reads::resume_while(std::deque<read_id>& line, const std::function<bool()>& has_room,
                         outbox& out) {
  while (!line.empty() && has_room()) {
    const read_id next = line.front();
    line.pop_front();
    resume(next, out);
  }
}

void reads::settle(read& asked, step page) {
  if (page) {
    clients_.at(asked.client).add(asked.query.getId(), std::move(*page));
    unflushed_.insert(asked.client);
    drop(asked);
  }
}

void reads::drop(read& asked) {
  if (asked.at == stage::watching) {
    unwatch(asked);
  }
  alarms_.erase({asked.alarm, asked.id});
  awaiting_position_.erase({seqnum{asked.query.getPosition()}, asked.id});
  fetching_.erase(asked.id);
  delegated_bytes_ -= asked.delegated_bytes;
  clients_.at(asked.client).open.erase(asked.id);
  open_.erase(read_id{asked.id});
}

void reads::proceed(outbox& out) {
  admit_passed(out);
  wake_watchers(out);
  ring_alarms(out);
  for (auto& [id, value] : engine_.aux.take_results()) {
    if (read* asked = find(id)) {
      settle(*asked, value ? step{std::move(*value)} : step{aux_data::absence()});
    }
  }
  resume_while(
      awaiting_turn_, [&] { return fetching_.size() < most_fetching; }, out);
  resume_while(
      awaiting_budget_, [&] { return delegated_bytes_ < most_delegated_bytes; }, out);
  for (const address& client : std::exchange(unflushed_, {})) {
    page_stream& stream = clients_.at(client);
    stream.flush(client, engine_.at.position(), out);
    // What was sent may have been smaller than what was reserved for it.
    if (stream.has_credit() && !stream.blocked.empty()) {
      repay(client, 0, out);
      out.wake_at(out.now);
    }
  }
}

void reads::admit_passed(outbox& out) {
  const seqnum position = engine_.at.position();
  std::vector<read_id> passed = engine_.tail.take_passed(engine_.at);
  while (!awaiting_position_.empty() && awaiting_position_.begin()->first <= position) {
    passed.push_back(awaiting_position_.extract(awaiting_position_.begin()).value().second);
  }
  for (const read_id id : passed) {
    read* asked = find(id);
    if (asked == nullptr || asked->at != stage::admitting) {
      continue;
    }
    asked->at = stage::searching;
    const bool is_reached = asked->query.getLevel() != wire::Level::TICKET ||
                            seqnum{asked->query.getPosition()} <= position;
    settle(*asked, is_reached ? advance(*asked, out)
                              : error{error_code::invalid,
                                      "the Ticket is ahead of the log: read without it"});
  }
}

void reads::watch(read& asked) {
  const std::string stream = stream_key(asked.walk.book, asked.walk.tag);
  engine_.index.watch(stream, true);
  watchers_[stream].insert(asked.id);
  asked.at = stage::watching;
  asked.alarm = asked.wait_until;
  alarms_.emplace(asked.alarm, asked.id);
}

void reads::unwatch(read& asked) {
  const auto watched = watchers_.find(stream_key(asked.walk.book, asked.walk.tag));
  watched->second.erase(asked.id);
  if (watched->second.empty()) {
    engine_.index.watch(watched->first, false);
    watchers_.erase(watched);
  }
  alarms_.erase({asked.alarm, asked.id});
  asked.at = stage::searching;
}

// A watcher has missed nothing, so it skips ahead, and a trim of older records cannot overtake it.
void reads::wake_watchers(outbox& out) {
  for (const auto& [stream, first_new] : engine_.index.take_grown()) {
    const auto watched = watchers_.find(stream);
    for (const read_id id : watched == watchers_.end() ? std::set<read_id>{} : watched->second) {
      read& asked = open_.at(id);
      unwatch(asked);
      begin_search(asked, std::max({asked.walk.from, first_new, after(asked.searched_through)}));
      resume(id, out);
    }
  }
}

void reads::ring_alarms(outbox& out) {
  while (!alarms_.empty() && alarms_.begin()->first <= out.now) {
    read& asked = open_.at(alarms_.extract(alarms_.begin()).value().second);
    if (asked.at == stage::watching) {
      unwatch(asked);
      begin_search(asked, std::max(asked.walk.from, after(engine_.at.position())));
    }
    resume(asked.id, out);
  }
}

std::optional<instant> reads::next_alarm() const {
  return alarms_.empty() ? std::nullopt : std::optional{alarms_.begin()->first};
}

void reads::repay(const address& client, std::size_t bytes, outbox& out) {
  const auto found = clients_.find(client);
  if (found == clients_.end()) {
    return;
  }
  page_stream& stream = found->second;
  stream.repay(bytes);
  resume_while(
      stream.blocked, [&] { return stream.has_credit(); }, out);
}

void reads::on_loaded(outbox& out) {
  for (const read_id id : std::exchange(awaiting_index_, {})) {
    resume(id, out);
  }
}

void reads::on_batch(const frame_key& batch, outbox& out) {
  for (const auto& [id, needed] : std::map{fetching_}) {
    if (needed == batch) {
      resume(id, out);
    }
  }
}

// A read whose batch was not missing may have been counting on a fetch that stopped short of it.
void reads::on_fetch_ended(const std::vector<frame_key>& missing, outbox& out) {
  for (const auto& [id, needed] : std::map{fetching_}) {
    if (contains(missing, needed)) {
      fetching_.erase(id);
      settle(open_.at(id), try_later(open_.at(id), out.now));
    } else if (needed != frame_key{}) {
      resume(id, out);
    }
  }
}

void reads::on_checkpoint(outbox& out) {
  for (const read_id id : std::exchange(unlisted_, {})) {
    if (const read* asked = find(id)) {
      draft<wire::ListBooks> request{limits::name_bytes};
      request->setId(raw(id));
      request->setAfter(asked->query.getBook());
      request->setPrefix(asked->query.getPrefix());
      request->setLimit(asked->query.getLimit());
      out.send(out.local(role_kind::tables), request.done());
    }
  }
}

void reads::on_tables(const message& answer, outbox& out) {
  if (answer.is<wire::Page>()) {
    if (read* asked = find(read_id{answer.as<wire::Page>().getId()})) {
      settle(*asked, answer);
    }
  } else if (read* asked = find(read_id{answer.as<wire::Sift>().getId()})) {
    delegated_bytes_ -= std::exchange(asked->delegated_bytes, 0);
    asked->walk.found = runs_from(view_of(answer.as<wire::Sift>().getRuns()));
    asked->sifted = true;
    asked->at = stage::gathering;
    resume(asked->id, out);
  }
}

void reads::hang_up(const address& client) {
  const auto found = clients_.find(client);
  if (found == clients_.end()) {
    return;
  }
  for (const read_id id : std::exchange(found->second.open, {})) {
    drop(open_.at(id));
  }
  engine_.tail.forget([&](read_id id) { return !open_.contains(id); });
  unflushed_.erase(client);
  clients_.erase(found);
}

std::vector<address> reads::clients() const {
  std::vector<address> all;
  for (const auto& [client, stream] : clients_) {
    all.push_back(client);
  }
  return all;
}

}  // namespace quipu
