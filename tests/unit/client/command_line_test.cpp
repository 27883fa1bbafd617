#include <sstream>

#include <boost/json/parse.hpp>
#include <doctest/doctest.h>

#include "clients/cli/console.hpp"
#include "clients/cli/latency_histogram.hpp"
#include "clients/cli/local_cluster.hpp"
#include "clients/cli/record_input.hpp"
#include "clients/cli/status_text.hpp"
#include "messages/limits.hpp"
#include "messages/record_json.hpp"

namespace quipu {
namespace {

using namespace std::literals;
using lines = std::vector<std::string>;

result<lines> lines_of(const std::string& text) {
  std::istringstream stream{text};
  record_input input{stream};
  lines all;
  auto line = input.next_line();
  for (; line && *line; line = input.next_line()) {
    all.push_back(**line);
  }
  return line.map([&](const auto&) { return all; });
}

TEST_CASE("each line is a record, without its line end or a leading byte order mark") {
  CHECK(lines_of("") == lines{});
  CHECK(lines_of("\xef\xbb\xbfone\r\n\ntwo\0\rthree"s) == lines{"one", "", "two\0\rthree"s});
  CHECK(lines_of("a\n\xef\xbb\xbfz\n") == lines{"a", "\xef\xbb\xbfz"});
}

TEST_CASE("a line may be as long as a record, and no longer") {
  const std::string longest(limits::record_bytes, 'x');
  CHECK(lines_of("\xef\xbb\xbf" + longest + "\r\n") == lines{longest});
  CHECK(lines_of(longest + "x\n").error().code == error_code::too_large);
  CHECK(lines_of(longest + longest).error().code == error_code::too_large);
}

TEST_CASE("a terminal is shown text, and never a control character") {
  CHECK(terminal_safe("caf\xc3\xa9\t\"a\\b\"") == "caf\xc3\xa9\t\"a\\b\"");
  CHECK(terminal_safe("\x1b[2J\n\xc2\x9b") == R"(\x1b[2J\n\xc2\x9b)");
  CHECK(terminal_safe("\xff\xc3") == R"(\xff\xc3)");
}

TEST_CASE("in JSON a seqnum is a string, and bytes that are not UTF-8 are base64") {
  const auto shown = boost::json::parse(record_json({max_seqnum, {}, {"a"}, "\xff"})).as_object();
  CHECK(shown.at("seq") == "18446744073709551615");
  CHECK(shown.at("data_base64") == "/w==");
  CHECK(!shown.contains("data"));
}

TEST_CASE("quantiles are exact for short latencies, and close for long ones") {
  latency_histogram latencies;
  CHECK(latencies.quantile(0.5) == 0us);
  for (int sample = 1; sample <= 2000; ++sample) {
    latencies.add(duration{sample});
  }
  CHECK(latencies.quantile(0.5) == 1000us);
  CHECK(latencies.quantile(0.99) == 1980us);
  latencies.add(10s);
  CHECK(latencies.quantile(1) > 9990ms);
  CHECK(latencies.quantile(1) <= 10s);
  latencies.add(100h);
  CHECK(latencies.quantile(1) > 1h);
}

TEST_CASE("the status says what is down, what a color can take, and what it waits for") {
  const std::string text = format_status(boost::json::parse(R"({
    "name": "c", "node": "n1", "layout": 4, "settled": false, "pending": [],
    "nodes": [{"name": "n2", "up": false}],
    "colors": [{"name": "main", "shards": [], "failures_tolerated": 0, "waiting_for": "n2"}],
    "reconfigurations": [{"color": "main", "cause": "n2 is down", "duration_us": 4200}]})"));
  for (const std::string said : {"DOWN", "0 more failures", "main is waiting for: n2", "4.2 ms"}) {
    CHECK_MESSAGE(text.find(said) != std::string::npos, said);
  }
}

TEST_CASE("init lists its nodes on consecutive ports, and never overwrites") {
  const auto folder = scratch_folder::create(2).value();
  const auto nodes = read_listed_nodes(folder->shape().config_path()).value();
  REQUIRE(nodes.size() == 2);
  CHECK(nodes[1].name == "n2");
  CHECK(nodes[1].url == "http://127.0.0.1:" + std::to_string(folder->shape().port + 1));
  CHECK(write_cluster_file(folder->shape()).error().code == error_code::refused);
}

TEST_CASE("a child that fails is described by its last line") {
  const auto child =
      child_process::start({"/bin/sh", "-c", "echo a; echo b >&2; exit 3"}, [](auto) {}).value();
  while (!child->ending()) {
    std::this_thread::sleep_for(1ms);
  }
  CHECK(child->ending() == "exited with status 3: b");
}

}  // namespace
}  // namespace quipu
