#include <random>

#include <doctest/doctest.h>

#include "messages/json/decimal.hpp"
#include "messages/json/json_patch.hpp"
#include "messages/store/document.hpp"

namespace quipu {
namespace {

using stores::change_kind;

/// The document after the change, or the name of the error.
std::string changed(const std::string& json, change_kind kind, const std::string& patch) {
  stores::document edited{std::make_shared<const std::string>(json)};
  if (const auto applied = edited.apply({kind, patch}, "key"); !applied) {
    CHECK(*edited.text() == json);
    return std::string{name_of(applied.error().code)};
  }
  CHECK(edited.bytes() == edited.text()->size());
  return *edited.text();
}

struct example {
  std::string before;
  std::string patch;
  std::string after;
};

void check_all(change_kind kind, const std::vector<example>& examples) {
  for (const auto& [before, patch, after] : examples) {
    CHECK_MESSAGE(changed(before, kind, patch) == after, patch);
  }
}

std::string nested(std::size_t depth) {
  return std::string(depth, '[') + std::string(depth, ']');
}

}  // namespace

TEST_CASE("JSON Patch gives the results of RFC 6902, appendix A") {
  check_all(
      change_kind::json_patch,
      {
          {R"({"foo":"bar"})", R"([{"op":"add","path":"/baz","value":"qux"}])",
           R"({"foo":"bar","baz":"qux"})"},
          {R"({"foo":["bar","baz"]})", R"([{"op":"add","path":"/foo/1","value":"qux"}])",
           R"({"foo":["bar","qux","baz"]})"},
          {R"({"baz":"qux","foo":"bar"})", R"([{"op":"remove","path":"/baz"}])",
           R"({"foo":"bar"})"},
          {R"({"foo":["bar","qux","baz"]})", R"([{"op":"remove","path":"/foo/1"}])",
           R"({"foo":["bar","baz"]})"},
          {R"({"baz":"qux","foo":"bar"})", R"([{"op":"replace","path":"/baz","value":"boo"}])",
           R"({"baz":"boo","foo":"bar"})"},
          {R"({"foo":{"bar":"baz","waldo":"fred"},"qux":{"corge":"grault"}})",
           R"([{"op":"move","from":"/foo/waldo","path":"/qux/thud"}])",
           R"({"foo":{"bar":"baz"},"qux":{"corge":"grault","thud":"fred"}})"},
          {R"({"foo":["all","grass","cows","eat"]})",
           R"([{"op":"move","from":"/foo/1","path":"/foo/3"}])",
           R"({"foo":["all","cows","eat","grass"]})"},
          {R"({"baz":"qux","foo":["a",2,"c"]})",
           R"([{"op":"test","path":"/baz","value":"qux"},{"op":"test","path":"/foo/1","value":2}])",
           R"({"baz":"qux","foo":["a",2,"c"]})"},
          {R"({"baz":"qux"})", R"([{"op":"test","path":"/baz","value":"bar"}])",
           "condition_failed"},
          {R"({"foo":"bar"})", R"([{"op":"add","path":"/child","value":{"grandchild":{}}}])",
           R"({"foo":"bar","child":{"grandchild":{}}})"},
          {R"({"foo":"bar"})", R"([{"op":"add","path":"/baz","value":"qux","xyz":123}])",
           R"({"foo":"bar","baz":"qux"})"},
          {R"({"foo":"bar"})", R"([{"op":"add","path":"/baz/bat","value":"qux"}])", "refused"},
          {R"({"foo":"bar"})", R"([{"op":"add","path":"/baz","value":"qux","op":"remove"}])",
           "invalid"},
          {R"({"/":9,"~1":10})", R"([{"op":"test","path":"/~01","value":10}])",
           R"({"/":9,"~1":10})"},
          {R"({"/":9,"~1":10})", R"([{"op":"test","path":"/~01","value":"10"}])",
           "condition_failed"},
          {R"({"foo":["bar"]})", R"([{"op":"add","path":"/foo/-","value":["abc","def"]}])",
           R"({"foo":["bar",["abc","def"]]})"},
      });
}

TEST_CASE("JSON Patch holds at the edges of paths, and a failure undoes what came before it") {
  check_all(
      change_kind::json_patch,
      {
          {"[1]", R"([{"op":"add","path":"/2","value":0}])", "refused"},
          {"[1,2]", R"([{"op":"remove","path":"/01"}])", "refused"},
          {"[1]", R"([{"op":"remove","path":"/-"}])", "refused"},
          {"[1]", R"([{"op":"remove","path":"/"}])", "refused"},
          {"[1]", R"([{"op":"remove","path":""}])", "refused"},
          {"[1]", R"([{"op":"replace","path":"","value":null}])", "null"},
          {R"({"":{"":1}})", R"([{"op":"copy","from":"//","path":"/a~1b"}])",
           R"({"":{"":1},"a/b":1})"},
          {R"({"a":{"b":1}})", R"([{"op":"move","from":"/a","path":"/a/b"}])", "refused"},
          {R"({"a":{"b":1}})", R"([{"op":"move","from":"/a/b","path":""}])", "1"},
          {R"({"a":[1]})", R"([{"op":"copy","from":"","path":"/a/0"}])", R"({"a":[{"a":[1]},1]})"},
          {R"({"\u0061":1})", R"([{"op":"add","path":"/a","value":2}])", R"({"\u0061":2})"},
          {R"({"a":1})", R"([{"op":"remove","path":"/a"},{"op":"remove","path":"/a"}])", "refused"},
          {R"({"a":1,"b":[10,"é"]})",
           R"([{"op":"test","path":"","value":{"b":[1.0e1,"\u00e9"],"a":1}},{"op":"remove","path":"/b"}])",
           R"({"a":1})"},
          {"9007199254740993", R"([{"op":"test","path":"","value":9007199254740992}])",
           "condition_failed"},
          {"{}", R"([{"op":"add","path":"a","value":1}])", "invalid"},
          {"{}", R"([{"op":"add","path":"/~2","value":1}])", "invalid"},
          {"{}", R"([{"op":"add","path":"/a"}])", "invalid"},
          {"{}", "[7]", "invalid"},
          {"{}", "{}", "invalid"},
      });
}

TEST_CASE("Merge Patch gives the results of RFC 7396, appendix A") {
  check_all(change_kind::merge_patch,
            {
                {R"({"a":"b"})", R"({"a":"c"})", R"({"a":"c"})"},
                {R"({"a":"b"})", R"({"b":"c"})", R"({"a":"b","b":"c"})"},
                {R"({"a":"b"})", R"({"a":null})", "{}"},
                {R"({"a":"b","b":"c"})", R"({"a":null})", R"({"b":"c"})"},
                {R"({"a":["b"]})", R"({"a":"c"})", R"({"a":"c"})"},
                {R"({"a":"c"})", R"({"a":["b"]})", R"({"a":["b"]})"},
                {R"({"a":{"b":"c"}})", R"({"a":{"b":"d","c":null}})", R"({"a":{"b":"d"}})"},
                {R"({"a":[{"b":"c"}]})", R"({"a":[1]})", R"({"a":[1]})"},
                {R"(["a","b"])", R"(["c","d"])", R"(["c","d"])"},
                {R"({"a":"b"})", R"(["c"])", R"(["c"])"},
                {R"({"a":"foo"})", "null", "null"},
                {R"({"a":"foo"})", R"("bar")", R"("bar")"},
                {R"({"e":null})", R"({"a":1})", R"({"e":null,"a":1})"},
                {"[1,2]", R"({"a":"b","c":null})", R"({"a":"b"})"},
                {"{}", R"({"a":{"bb":{"ccc":null}}})", R"({"a":{"bb":{}}})"},
            });
}

TEST_CASE("numbers and strings keep their spelling beside a patched sibling") {
  const std::string values =
      R"([9007199254740993,18446744073709551616,0.1000000000000000055511151231257827,-0,1.50,1E+400,)"
      R"("\u00e9é\/\u0000\ud83d\ude00😀\\","a\"],:b",true,null])";
  CHECK(changed("{ \"v\" :\r\n" + values + " }", change_kind::merge_patch, R"({"n":1})") ==
        "{\"v\":" + values + ",\"n\":1}");
}

TEST_CASE("increment is exact, or refuses") {
  CHECK(sum_of_numbers("0.1", "0.2") == "0.3");
  CHECK(sum_of_numbers("1.50", "1") == "2.50");
  CHECK(sum_of_numbers("18446744073709551615", "1") == "18446744073709551616");
  CHECK(sum_of_numbers("-0.25", "0.25") == "0.00");
  CHECK(sum_of_numbers("1e3", "-1E+4") == "-9000");
  CHECK(sum_of_numbers("25e-3", "0e9") == "0.025");
  CHECK(sum_of_numbers("1e1000", "1").error().code == error_code::refused);
  CHECK(sum_of_numbers("1", "1e-2000000000").error().code == error_code::refused);
  check_all(change_kind::json_patch,
            {
                {"{}", R"([{"op":"increment","path":"/n","value":2}])", R"({"n":2})"},
                {"[]", R"([{"op":"increment","path":"/0","value":2}])", "refused"},
                {R"({"n":"1"})", R"([{"op":"increment","path":"/n","value":2}])", "refused"},
                {R"({"n":1})", R"([{"op":"increment","path":"/n","value":"2"}])", "invalid"},
            });
}

TEST_CASE("long addition agrees with the machine's") {
  std::mt19937_64 random{1};
  for (int round = 0; round < 2000; ++round) {
    const auto one = static_cast<std::int64_t>(random()) / (4LL << (random() % 40));
    const auto other = static_cast<std::int64_t>(random()) / (4LL << (random() % 40));
    REQUIRE(sum_of_numbers(std::to_string(one), std::to_string(other)) ==
            std::to_string(one + other));
  }
}

TEST_CASE("what is not JSON is refused with its cause") {
  const std::vector<std::pair<std::string, std::string>> causes{
      {"", "no JSON"},
      {"\"\xff\"", "UTF-8"},
      {"\"\xed\xa0\x80\"", "UTF-8"},
      {R"("\udc00")", "surrogate"},
      {R"("\ud800\u0041")", "surrogate"},
      {R"("\ud800")", "not valid"},
      {R"({"a":1,"\u0061":2})", "repeated"},
      {"1 2", "more follows"},
      {"[1,]", "byte 4"},
      {"01", "not valid"},
      {"NaN", "not valid"},
      {std::string{"1\0", 2}, "not valid"},
      {"-", "not valid"},
      {"1.", "not valid"},
      {"1e", "not valid"},
      {nested(129), "deeper than 128"}};
  for (const auto& each : causes) {
    const auto checked = check_json(each.first);
    CHECK_MESSAGE((!checked && checked.error().message.find(each.second) != std::string::npos),
                  each.first);
  }
  CHECK(check_json("\xEF\xBB\xBF {\"a\":{\"a\":1}}\r\n") == R"({"a":{"a":1}})");
  CHECK(check_json(nested(128)));
}

TEST_CASE("a patch cannot take a document past its limits") {
  const auto add = [](const std::string& value) {
    return R"([{"op":"add","path":"/-","value":)" + value + "}]";
  };
  CHECK(changed("[]", change_kind::json_patch, add(nested(127))) == nested(128));
  CHECK(changed("[]", change_kind::json_patch, add(nested(128))) == "refused");
  const std::string half = '"' + std::string(stores::document_bytes / 2, 'x') + '"';
  CHECK(changed("[" + half + "]", change_kind::json_patch, add(half)) == "too_large");
  std::string doublings = "[";
  for (int count = 0; count < 60; ++count) {
    doublings += R"({"op":"copy","from":"","path":"/-"},)";
  }
  doublings.back() = ']';
  CHECK(changed("[" + half.substr(0, 999) + "\"]", change_kind::json_patch, doublings) ==
        "too_large");
}

}  // namespace quipu
