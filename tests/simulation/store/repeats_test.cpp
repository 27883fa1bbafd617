#include <doctest/doctest.h>

#include "messages/store/json_forms.hpp"
#include "messages/store/outcomes.hpp"
#include "tests/simulation/store/store_story.hpp"

namespace quipu::simulation {
namespace {

std::string keyed_write(store_story& tale, const stores::write_request& request) {
  const auto made = tale.outcome_of<stores::written>(
      tale.n3, [&](session& log, auto done) { stores::write(log, request, done); });
  return made ? stores::written_json(*made) + made->value
              : code_name(made) + ": " + made.error().message;
}

std::string keyed_transaction(store_story& tale, const std::string& json) {
  const auto asked = std::make_shared<stores::script>(stores::parse_script(json).value().steps);
  asked->idempotency_key = std::to_string(asked->fingerprint);
  const auto ran = tale.outcome_of<stores::script_outcome>(
      tale.n3, [&](session& log, auto done) { stores::run(log, asked, done); });
  return stores::outcome_json(*asked, ran.value());
}

std::string recalling(store_story& tale, seqnum seq) {
  return code_name(tale.outcome_of<std::string>(
      tale.n1, [&](session& log, auto done) { stores::recall_effect(log, seq, done); }));
}

}  // namespace

TEST_CASE("a repeat gets its first outcome after the history has expired, until its key does") {
  store_story tale;
  tale.configure({.history = 1s});
  tale.put("doomed", "1");
  tale.put("number", "1");
  const stores::change removal{stores::change_kind::remove};
  const std::vector<stores::write_request> writes{
      {"s", "a/k", one_more, {}, "patch"},
      {"s", "new", one_more, stores::condition::version_is(no_seqnum), "conditional"},
      {"s", "doomed", removal, {}, "deletion"},
      {"s", "doomed", removal, {}, "nothing to delete"},
      {"s", "number", one_more, {}, "failed patch"}};
  const auto outcomes = [&] {
    std::vector<std::string> all;
    all.reserve(writes.size() + 2);
    for (const stores::write_request& each : writes) {
      all.push_back(keyed_write(tale, each));
    }
    all.push_back(keyed_transaction(tale, R"({"steps": [
        {"op": "get", "store": "s", "key": "none"}, {"op": "list", "store": "s", "limit": 1},
        {"op": "merge", "store": "s", "key": "a/k", "patch": {"m": 1.0}}]})"));
    all.push_back(
        keyed_transaction(tale, R"({"steps": [{"op": "delete", "store": "s", "key": "new"}]})"));
    return all;
  };
  const auto firsts = outcomes();
  CHECK(outcomes() == firsts);
  const seqnum patched = tale.versions("a/k", no_seqnum).value().versions.at(0).version;
  const seqnum last = tale.put("a/k", "0");
  tale.wait(10s);
  CHECK(code_name(tale.get(tale.n3, "a/k", {before(last)})) == "trimmed");
  tale.restart_all();
  tale.around.time_at_zero += 23h;
  tale.wait(5s);
  CHECK(outcomes() == firsts);
  CHECK(tale.value_of("a/k") == "0");
  CHECK(recalling(tale, patched) == "none");

  tale.around.time_at_zero += 2h;
  tale.wait(10s);
  CHECK(recalling(tale, patched) == "trimmed");
}

TEST_CASE("a late repeat of a patch gets the version of a large document, but not the document") {
  store_story tale;
  tale.configure({.history = 1s});
  const std::string large = '"' + std::string(stores::outcome_bytes, 'x') + '"';
  const stores::write_request patch{
      "s", "k", {stores::change_kind::merge_patch, large, true}, {}, "large"};
  const std::string first = keyed_write(tale, patch);
  tale.put("k", "0");
  tale.wait(10s);
  CHECK(keyed_write(tale, patch) + large == first);
}

}  // namespace quipu::simulation
