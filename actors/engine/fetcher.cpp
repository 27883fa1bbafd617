#include "actors/engine/fetcher.hpp"

#include "messages/frames.hpp"

namespace quipu {

using namespace std::chrono_literals;

constexpr duration fetch_patience = 1s;
/// So that the answers, all from one peer, still fit what its link may hold back.
constexpr std::size_t most_in_flight = 6;

void fetcher::fetch(const frame_key& first, std::uint32_t count, bool heads, outbox& out) {
  const auto brings_it = [&](const auto& each) {
    const request& other = each.second;
    return other.first.lane == first.lane && first.number - other.first.number < other.count &&
           other.heads == heads;
  };
  if (std::ranges::any_of(requests_, brings_it)) {
    return;
  }
  request wanted{first, count, heads};
  for (const auto& peer : view_.peers) {
    wanted.sources.push_back(peer.node);
  }
  wanted.sources.push_back(out.self.node);
  if (const node_id* last = last_source_.find(first.lane)) {
    std::ranges::stable_partition(wanted.sources, [&](node_id each) { return each != *last; });
  }
  ask(std::move(wanted), out);
}

void fetcher::ask(request wanted, outbox& out) {
  wanted.deadline.reset();
  requests_.emplace(++next_id_, std::move(wanted));
  send_due(out);
}

void fetcher::send_due(outbox& out) {
  std::size_t place = 0;
  for (auto& [id, wanted] : requests_) {
    if (++place > most_in_flight || wanted.deadline) {
      continue;
    }
    draft<wire::Fetch> fetch;
    fetch->setId(id);
    write(fetch->initLane(), wanted.first.lane);
    fetch->setFirst(wanted.first.number);
    fetch->setCount(wanted.count);
    fetch->setHeads(wanted.heads);
    out.send({wanted.sources.back(), role_kind::reader}, fetch.done());
    wanted.deadline = out.now + fetch_patience;
  }
}

void fetcher::ask_next(request wanted, outbox& out) {
  wanted.sources.pop_back();
  std::erase_if(wanted.sources,
                [&](node_id each) { return each != out.self.node && !view_.reaches(each); });
  if (wanted.sources.empty()) {
    missing_.push_back(wanted.first);
  } else {
    ask(std::move(wanted), out);
  }
}

void fetcher::on(wire::Fetched::Reader reply, outbox& out) {
  auto asked = requests_.extract(reply.getId());
  if (asked && reply.getCount() == 0) {
    ask_next(std::move(asked.mapped()), out);
  } else if (asked) {
    last_source_.put(asked.mapped().first.lane, asked.mapped().sources.back(), 0);
  }
  send_due(out);
}

void fetcher::tick(outbox& out) {
  std::vector<std::uint64_t> given_up;
  for (const auto& [id, wanted] : requests_) {
    const node_id source = wanted.sources.back();
    if (wanted.deadline.value_or(instant::max()) <= out.now ||
        (source != out.self.node && !view_.reaches(source))) {
      given_up.push_back(id);
    }
  }
  for (const std::uint64_t id : given_up) {
    ask_next(std::move(requests_.extract(id).mapped()), out);
  }
  send_due(out);
}

}  // namespace quipu
