#include "actors/relay/planner.hpp"

#include <fmt/format.h>

#include "actors/relay/brokers.hpp"
#include "messages/relay/books.hpp"
#include "messages/relay/records.hpp"
#include "messages/relay/relay.capnp.h"

namespace quipu::relay {

planner::planner(service_context& context, color_id home)
    : context_{context}, home_{home}, recheck_{context, [this] { reconsider_held(); }} {}

// A choice that may or may not have been logged has appended nothing yet.
template <class Reply, class Handler>
callback<Reply> planner::then(const request& asked, Handler handle) {
  return [asked, handle = std::move(handle)](result<Reply> reply) {
    if (reply) {
      handle(asked, *reply);
    } else if (reply.error().code == error_code::outcome_unknown) {
      asked.call.answer(fail(error_code::unavailable, "the idempotency key could not be logged"));
    } else {
      asked.call.answer(fail(std::move(reply.error())));
    }
  };
}

void planner::take(const incoming_call& call) {
  const auto plan = call.request.as<wire::relay::Plan>();
  if (plan.getColors().size() == 0 || plan.getColors().size() > limits::entry_records) {
    call.answer(fail(error_code::invalid, "a plan names no colors, or too many"));
    return;
  }
  const auto copy = [](capnp::Text::Reader text) { return std::string{view_of(text)}; };
  consider({call, read_each(plan.getColors(), copy), copy(plan.getKey()), plan.getFingerprint(),
            color_id{plan.getShunned()}, seqnum{plan.getVoidChoice()}});
}

void planner::reconsider_held() {
  for (request& each : std::exchange(held_, {})) {
    if (each.call.is_open()) {
      consider(std::move(each));
    }
  }
}

void planner::consider(request asked) {
  const auto way = choose_way(context_.routes(), asked.colors);
  const auto* shunned = find_color(context_.routes(), asked.shunned);
  const bool may_be_behind = !way || (shunned != nullptr && !shunned->second.closing);
  if (may_be_behind && context_.now() < asked.call.wait_until) {
    held_.push_back(std::move(asked));
    recheck_.start();
  } else if (!way || asked.key.empty()) {
    asked.call.answer(way.map(message_of));
  } else {
    log_choice(asked, *way);
  }
}

void planner::log_choice(const request& asked, const itinerary& fresh) {
  session& log = context_.log();
  if (!std::exchange(retention_set_, true)) {
    log.append({retention{choices_book(), outcome_lifetime}}, context_.now(),
               [this](const result<receipt>& set) { retention_set_ = set.has_value(); });
  }
  new_record choice{choices_book(), {}, std::string{message_of(fresh).bytes().view()}};
  log.append({.action = std::vector{std::move(choice)},
              .idempotency_key = asked.key,
              .fingerprint = asked.fingerprint},
             context_.now(), then<receipt>(asked, [this](auto& same, const receipt& logged) {
               read_choice(same, logged);
             }));
}

void planner::read_choice(const request& asked, const receipt& logged) {
  const auto on_found = [this](const request& same, const page& found) {
    auto chosen = found.records.empty() ? std::nullopt : itinerary_in(found.records.front().data);
    if (!chosen) {
      same.call.answer(fail(error_code::key_reused,
                            "the idempotency key was used for another request: choose a new one"));
      return;
    }
    chosen->choice = found.records.front().seq;
    on_choice(same, *chosen);
  };
  context_.log().read(
      {.book = choices_book(), .from = logged.seq, .to = logged.seq, .consistency = logged.ticket},
      context_.now(), then<page>(asked, on_found));
}

void planner::on_choice(const request& asked, const itinerary& chosen) {
  if (chosen.choice <= asked.void_choice) {
    choose_again(asked, chosen.choice);
  } else if (is_gone(context_.routes(), chosen.broker)) {
    look_for_part(asked, chosen, chosen.choice);
  } else {
    asked.call.answer(message_of(chosen));
  }
}

// A broker goes only when it has relayed everything, so if it took the append, a part is here.
void planner::look_for_part(const request& asked, const itinerary& chosen, seqnum from) {
  const auto on_page = [this, chosen](const request& same, const page& found) {
    for (const record& manifest : found.records) {
      const auto parts = parts_listed_in(manifest);
      if (const auto own = std::ranges::find(parts, chosen.choice, &listed_part::choice);
          own != parts.end()) {
        itinerary taken = chosen;
        taken.relayed = own->id;
        same.call.answer(message_of(taken));
        return;
      }
    }
    found.records.empty() ? choose_again(same, chosen.choice)
                          : look_for_part(same, chosen, after(found.records.back().seq));
  };
  context_.log().read({.book = manifests_book(chosen.broker, home_), .from = from, .limit = 1000},
                      context_.now(), then<page>(asked, on_page));
}

// Every repeat that meets the same dead end derives the same key, and so gets the same next choice.
void planner::choose_again(request asked, seqnum dead_end) {
  asked.key = fmt::format("relay:after:{}", raw(dead_end));
  consider(std::move(asked));
}

}  // namespace quipu::relay
