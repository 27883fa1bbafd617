#include "messages/flow/screening.hpp"

#include <doctest/doctest.h>
#include <kj/exception.h>

#include "messages/flow/codec.hpp"
#include "messages/library.capnp.h"
#include "messages/library.hpp"
#include "messages/submission.hpp"

namespace quipu::flow {
namespace {

bool passes_screen(const message& sent) {
  allow_list allowed;
  REQUIRE(allowed.add("https://example.com/flows/"));
  return screen(sent, allowed).has_value();
}

/// It comes second, behind a harmless one.
bool may_call(const message& request) {
  const std::array both{encode(run_query{}), request};
  draft<wire::Calls> calls;
  calls->setLibrary(raw(library::flow));
  write_each(calls->initCalls(both.size()), both, [](auto stored, const message& each) {
    stored.setType(each.type());
    stored.setRequest(as_data(each.bytes().view()));
  });
  return passes_screen(calls.done());
}

bool may_append(const new_record& record) {
  const entry sent{std::vector<new_record>{record}};
  return passes_screen(submission_of({}, {&sent}, 1_KiB));
}

TEST_CASE("a client may not poll as a node, which is told the endpoints' secrets") {
  exchange poll;
  CHECK(may_call(encode(poll)));
  poll.calls_endpoints = true;
  CHECK(!may_call(encode(poll)));
}

TEST_CASE("a client may register only an allowed URL, and announces no color") {
  settings_request asked;
  asked.action = settings_action::add_endpoint;
  asked.callee.url = "https://example.com/flows/f";
  CHECK(may_call(encode(asked)));
  asked.callee.url = "https://example.com/other/f";
  CHECK(!may_call(encode(asked)));
  asked.action = settings_action::announce_color;
  CHECK(!may_call(encode(asked)));
}

TEST_CASE("a client may add nothing to the book of runs but the record that spends a key") {
  CHECK(may_append({"other", {"table"}, "data"}));
  CHECK(may_append({runs_book, {"e/f/keys"}, ""}));
  CHECK(!may_append({runs_book, {"e/f/done"}, "data"}));
  CHECK(!may_append({runs_book, {"fence"}, ""}));
  CHECK(!may_append({runs_book, {"e/f/keys", "fence"}, ""}));
}

TEST_CASE("a report whose key could swell the reply past its limit is refused") {
  exchange asked;
  asked.worker = "w";
  asked.reports.emplace_back().of = attempt_id{"f", "r", "0123456789abcdef", 1};
  CHECK(check(asked).has_value());
  asked.reports.front().of.key.resize(1_MiB, '0');
  CHECK(!check(asked).has_value());
}

TEST_CASE("an exchange of more items than fit in a call is not unpacked") {
  draft<schema::Exchange> swollen;
  swollen->initReports(1)[0].initCommands(140'000);
  const message sent = swollen.done();
  CHECK_THROWS_AS(decode(sent.as<schema::Exchange>()), kj::Exception);
}

TEST_CASE("a list of Tickets too long for a record stands for none") {
  std::string list = ticket{cluster_id{1}, color_id{1}, seqnum{1}}.text();
  CHECK(!ticket_from(list).empty());
  for (std::uint32_t color = 2; color < 5000; ++color) {
    list += "," + ticket{cluster_id{1}, color_id{color}, seqnum{1}}.text();
  }
  CHECK(ticket_from(list).empty());
}

}  // namespace
}  // namespace quipu::flow
