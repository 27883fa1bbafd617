#include "actors/store/kept_outcomes.hpp"

#include "messages/store/chaining.hpp"
#include "messages/store/outcomes.hpp"
#include "messages/store/recall.capnp.h"

namespace quipu::stores {
namespace {

constexpr std::uint32_t effects_at_once = 256;
/// The margin is for the service's guess at the log's time.
constexpr duration outcome_lifetime = limits::key_lifetime + std::chrono::minutes{10};

// A record that has no effect to find is a foreign one, or another steward has kept its effect.
void find_effect(const shared_store& store, replays& source, const record& keyed,
                 std::vector<new_record>& kept, callback<void> done) {
  const auto key = keyed.tags.empty() ? std::nullopt : key_in(keyed.tags.front());
  if (!key) {
    return done({});
  }
  auto keep = [&kept, seq = keyed.seq, done = std::move(done)](const result<view>& effect) {
    if (effect || is_verdict(effect.error())) {
      kept.push_back(effect_record(seq, effect));
    } else if (effect.error().code != error_code::trimmed &&
               effect.error().code != error_code::invalid) {
      return done(fail(effect.error()));
    }
    done({});
  };
  source.effect_of(store, *key, keyed.seq, std::move(keep));
}

void write_effects(const shared_store& store, replays& source, const std::vector<record>& keyed,
                   callback<void> done) {
  const auto kept = std::make_shared<std::vector<new_record>>();
  const auto find_one = [&](std::size_t index, callback<void> found) {
    find_effect(store, source, keyed[index], *kept, std::move(found));
  };
  auto append = [store, kept](const callback<void>& appended) {
    kept->empty()
        ? appended({})
        : store->around.append({.action = std::move(*kept), .frees_space = true}, appended);
  };
  all_of(keyed.size(), find_one, or_fail<void>(std::move(done), std::move(append)));
}

std::vector<trim> trims_of_expired(const std::vector<record>& outcomes, log_time now) {
  std::vector<trim> trims{{std::string{outcomes_book}}};
  for (auto each = outcomes.begin(); each != outcomes.end() && each->time + outcome_lifetime <= now;
       ++each) {
    trims.front().before = after(each->seq);
    if (!each->tags.empty()) {
      trims.push_back({std::string{outcomes_book}, each->tags.front(), after(each->seq)});
    }
  }
  return trims;
}

}  // namespace

void keep_effects(const shared_store& store, replays& source, seqnum through, callback<void> done) {
  const query oldest{
      .book = store->book, .tag = std::string{keyed_tag}, .to = through, .limit = effects_at_once};
  auto go_on = [store, &source, through](callback<void> ended) {
    keep_effects(store, source, through, std::move(ended));
  };
  auto take = [store, &source, go_on](const page& found, callback<void> ended) {
    if (found.records.empty()) {
      return ended({});
    }
    auto strike_off = [store, last = found.records.back().seq](callback<void> struck) {
      store->around.append({.action = trim{store->book, std::string{keyed_tag}, after(last)}},
                           std::move(struck));
    };
    write_effects(store, source, found.records,
                  or_fail<void>(or_fail<void>(std::move(ended), go_on), std::move(strike_off)));
  };
  store->around.read(oldest, or_fail<page>(std::move(done), std::move(take)));
}

bool answer_recall(const grounds& around, const incoming_call& call) {
  std::optional<query> first;
  call.request.visit<schema::Recall>([&](schema::Recall::Reader asked) {
    const seqnum seq{asked.getSeq()};
    first = query{.book = std::string{outcomes_book},
                  .tag = asked.getIsEffect() ? effect_tag(seq) : "",
                  .from = seq,
                  .limit = 1};
  });
  if (first) {
    around.context.log().read(*first, around.context.now(), [call](const result<page>& found) {
      call.answer(found.map([](const page& kept) {
        draft<schema::Recalled> reply;
        if (!kept.records.empty()) {
          reply->setData(as_data(kept.records.front().data));
        }
        return reply.done();
      }));
    });
  }
  return first.has_value();
}

void forget_outcomes(grounds& around, callback<std::optional<log_time>> done) {
  using answer = callback<std::optional<log_time>>;
  auto take = [&around](const page& found, answer ended) {
    if (found.records.empty()) {
      return ended(std::nullopt);
    }
    const log_time now = around.context.log_now();
    if (const log_time due = found.records.front().time + outcome_lifetime; due > now) {
      return ended(due);
    }
    around.append({.action = trims_of_expired(found.records, now)},
                  or_fail<void>(std::move(ended), [&around](answer rest) {
                    forget_outcomes(around, std::move(rest));
                  }));
  };
  around.read({.book = std::string{outcomes_book}, .limit = limits::entry_trims - 1},
              or_fail<page>(std::move(done), std::move(take)));
}

}  // namespace quipu::stores
