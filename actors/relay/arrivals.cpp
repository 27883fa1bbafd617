#include "actors/relay/arrivals.hpp"

#include "messages/relay/records.hpp"
#include "messages/relay/relay.capnp.h"

namespace quipu::relay {
namespace {

constexpr std::size_t most_recent = 16384;
constexpr std::uint32_t manifests_at_once = 8;
constexpr duration follow_wait = std::chrono::seconds{1};

}  // namespace

arrivals::arrivals(service_context& context, std::string manifests)
    : context_{context}, book_{std::move(manifests)} {}

void arrivals::await(seqnum part, const incoming_call& call) {
  if (const auto known = recent_.find(part); known != recent_.end()) {
    call.answer(message_of(known->second));
  } else {
    waiting_.emplace(part, call);
    proceed();
  }
}

void arrivals::tick() {
  std::erase_if(waiting_, [&](const auto& each) {
    if (each.second.wait_until <= context_.now()) {
      each.second.answer(message_of({}));
    }
    return !each.second.is_open();
  });
  proceed();
}

void arrivals::proceed() {
  if (!waiting_.empty() && waiting_.rbegin()->first > last_part_ &&
      !std::exchange(following_, true)) {
    follow();
  }
  if (!waiting_.empty() && last_manifest_ && waiting_.begin()->first <= last_part_ &&
      !std::exchange(searching_, true)) {
    narrow({waiting_.begin()->first, after(no_seqnum), *last_manifest_});
  }
}

// It starts at the end of the book, which is where almost every awaited part is or will be.
void arrivals::follow() {
  query next{.book = book_, .reverse = true, .limit = manifests_at_once, .consistency = stale{}};
  if (last_manifest_) {
    next = {.book = book_, .limit = 1000, .wait = follow_wait, .consistency = stale{}};
    next.from = last_manifest_ == no_seqnum ? std::nullopt : std::optional{after(*last_manifest_)};
  }
  context_.log().read(std::move(next), context_.now(), [this](const result<page>& found) {
    following_ = false;
    if (!found) {
      last_manifest_.reset();
      last_part_ = {};
      return;
    }
    seqnum newest = last_manifest_.value_or(no_seqnum);
    for (const record& manifest : found->records) {
      newest = std::max(newest, manifest.seq);
    }
    last_manifest_ = newest;
    last_part_ = std::max(last_part_, take_in(*found).highest);
    proceed();
  });
}

void arrivals::narrow(search range) {
  if (range.low > range.high || !waiting_.contains(range.part)) {
    settle(range.part, fail(error_code::absent, "the color no longer knows where a part landed"));
    searching_ = false;
    proceed();
    return;
  }
  const seqnum middle = after(range.low, (raw(range.high) - raw(range.low)) / 2);
  const auto on_page = [this, range, middle](const result<page>& found) {
    if (!found && found.error().code != error_code::trimmed) {
      searching_ = false;
    } else if (!found) {
      narrow({range.part, after(middle), range.high});
    } else if (take_in(*found).lowest < range.part) {
      narrow({range.part, after(found->records.back().seq), range.high});
    } else {
      narrow({range.part, range.low, before(middle)});
    }
  };
  context_.log().read({.book = book_,
                       .from = middle,
                       .to = range.high,
                       .limit = manifests_at_once,
                       .consistency = context_.log().position()},
                      context_.now(), on_page);
}

auto arrivals::take_in(const page& manifests) -> listed {
  listed parts;
  for (const record& manifest : manifests.records) {
    for (const listed_part& each : parts_listed_in(manifest)) {
      const landing landed{each.landed, manifest.time};
      parts = {std::min(parts.lowest, each.id), std::max(parts.highest, each.id)};
      settle(each.id, message_of(landed));
      recent_.emplace(each.id, landed);
      if (recent_.size() > most_recent) {
        recent_.erase(recent_.begin());
      }
    }
  }
  return parts;
}

void arrivals::settle(seqnum part, const result<message>& answer) {
  while (const auto waited = waiting_.extract(part)) {
    waited.mapped().answer(answer);
  }
}

message arrivals::message_of(const landing& landed) {
  draft<wire::relay::Landing> answer;
  answer->setSeq(raw(landed.seq));
  answer->setTime(raw(landed.time));
  return answer.done();
}

}  // namespace quipu::relay
