#include "actors/store/questions.hpp"

#include "messages/spelling.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/store.capnp.h"

namespace quipu::stores {
namespace {

std::string string_of(capnp::Text::Reader text) {
  return std::string{view_of(text)};
}

moment moment_from(schema::Moment::Reader stored) {
  return {stored.isSeq() ? std::optional{seqnum{stored.getSeq()}} : std::nullopt,
          stored.isTime() ? std::optional{log_time_at(stored.getTime())} : std::nullopt};
}

template <class Request>
result<question> checked_question(Request request) {
  return check(request).map([&] { return question{std::move(request)}; });
}

result<question> question_from(schema::Get::Reader stored) {
  return checked_question(get_request{string_of(stored.getStore()),
                                      read_each(stored.getKeys(), string_of),
                                      moment_from(stored.getAt()),
                                      {},
                                      stored.getValues()});
}

result<question> question_from(schema::Listing::Reader stored) {
  return checked_question(list_request{string_of(stored.getStore()), string_of(stored.getPrefix()),
                                       string_of(stored.getAfter()), stored.getLimit(),
                                       stored.getValues(), moment_from(stored.getAt())});
}

result<question> question_from(schema::Versions::Reader stored) {
  return checked_question(versions_request{string_of(stored.getStore()), string_of(stored.getKey()),
                                           seqnum{stored.getAfter()}, stored.getLimit()});
}

result<question> question_from(schema::Effect::Reader stored) {
  if (stored.getSeq() == 0) {
    return fail(error_code::invalid, "no record has seqnum 0");
  }
  return check_object(view_of(stored.getStore()), view_of(stored.getKey())).map([&] {
    return question{effect_request{string_of(stored.getStore()), string_of(stored.getKey()),
                                   seqnum{stored.getSeq()}}};
  });
}

result<question> question_from(schema::Describe::Reader stored) {
  return check_name("store", view_of(stored.getStore())).map([&] {
    return question{describe_request{string_of(stored.getStore())}};
  });
}

}  // namespace

result<question> question::from(const message& call) {
  std::optional<result<question>> read;
  call.visit<schema::Get, schema::Effect, schema::Listing, schema::Versions, schema::Describe>(
      [&](auto stored) { read = question_from(stored); });
  return read ? std::move(*read) : fail(error_code::invalid, "a call is of no known kind");
}

const std::string& question::store() const {
  return std::visit([](const auto& each) -> const std::string& { return each.store; }, request);
}

moment question::at() const {
  if (const auto* effect = std::get_if<effect_request>(&request)) {
    return {.seq = effect->seq};
  }
  if (const auto* get = std::get_if<get_request>(&request)) {
    return get->at;
  }
  const auto* listing = std::get_if<list_request>(&request);
  return listing != nullptr ? listing->at : moment{};
}

}  // namespace quipu::stores
