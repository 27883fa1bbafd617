#include "messages/ticket.hpp"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include "messages/spelling.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;
using bounds = std::vector<std::pair<std::uint8_t, std::uint64_t>>;

constexpr cluster_id home{7};

ticket ticket_of(const bounds& positions) {
  ticket joined;
  for (const auto& [color, position] : positions) {
    REQUIRE(joined.join({home, color_id{color % 5U + 1}, seqnum{position}}));
  }
  return joined;
}

/// With a fixed seed, so that a failure can be repeated.
template <class Property>
bool holds(Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  const auto outcome = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  return outcome.template is<rc::detail::SuccessResult>();
}

TEST_CASE("joining Tickets takes the higher bound of each color, in any order") {
  CHECK(holds([](const bounds& left, const bounds& right) {
    ticket one_way = ticket_of(left);
    ticket other_way = ticket_of(right);
    RC_ASSERT(one_way.join(ticket_of(right)).has_value());
    RC_ASSERT(other_way.join(ticket_of(left)).has_value());
    RC_ASSERT(one_way.text() == other_way.text());
    for (color_id color{1}; color <= color_id{5}; color = after(color)) {
      const auto bound = [&](const ticket& each) { return raw(*each.bound_for(home, color)); };
      RC_ASSERT(bound(one_way) == std::max(bound(ticket_of(left)), bound(ticket_of(right))));
    }
  }));
}

TEST_CASE("a Ticket survives being written as text") {
  CHECK(holds([](const bounds& positions) {
    return ticket::parse(ticket_of(positions).text()) == ticket_of(positions);
  }));
}

TEST_CASE("text that is not a Ticket, and a Ticket of another cluster, are refused") {
  const ticket real{home, color_id{1}, seqnum{5}};
  for (const std::string& text : {std::string{}, std::string{"1"}, std::string{"1!!"},
                                  "2" + real.text().substr(1), real.text().substr(0, 9)}) {
    CHECK_FALSE(ticket::parse(text));
  }
  CHECK_FALSE(real.bound_for(cluster_id{8}, color_id{1}));
  CHECK_FALSE(ticket{cluster_id{8}, color_id{1}, seqnum{5}}.join(real));
}

TEST_CASE("durations, sizes and seqnums are read exactly or not at all") {
  CHECK(parse_duration("250ms") == 250ms);
  CHECK(parse_duration("7d") == 168h);
  CHECK(format_duration(90min) == "90m");
  CHECK(parse_bytes("128MiB") == 128U << 20U);
  CHECK(parse_seqnum("18446744073709551615") == max_seqnum);
  for (const char* text : {"", "5", "-1s", "1.5s", "s", "5 s", "99999999999999d"}) {
    CHECK_FALSE(parse_duration(text));
  }
  for (const char* text : {"", "-1", "+1", "1e3", "18446744073709551616"}) {
    CHECK_FALSE(parse_seqnum(text));
  }
}

TEST_CASE("only real UTF-8 passes as text") {
  CHECK(is_utf8("plain, é, 😀"));
  for (const char* bytes : {"\xff", "\xc0\xaf", "\xed\xa0\x80", "\xf0\x9f\x98"}) {
    CHECK_FALSE(is_utf8(bytes));
  }
}

}  // namespace
}  // namespace quipu
