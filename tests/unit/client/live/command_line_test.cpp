#include <array>
#include <cstdio>

#include <boost/json/parse.hpp>
#include <fmt/format.h>
#include <sys/wait.h>

#include "tests/unit/client/live/live_cluster.hpp"

namespace quipu {
namespace {

struct shell {
  /// Runs a script that has `quipu`, the shared cluster and a new `$book`, and returns its output.
  std::string run(std::string_view script, int expected_status = 0) const {
    const std::string whole =
        fmt::format(R"(quipu() {{ "$QUIPU_BINARY" "$@"; }}; export QUIPU_URL={}; book={}; {})",
                    cluster.nodes.urls(), book, script);
    std::FILE* pipe = popen(whole.c_str(), "r");
    std::string output;
    std::array<char, 4096> chunk{};
    while (const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), pipe)) {
      output.append(chunk.data(), size);
    }
    const int status = pclose(pipe);
    CHECK_MESSAGE(WEXITSTATUS(status) == expected_status, script, "\n", output);
    return output;
  }

  boost::json::value json(std::string_view script) const { return boost::json::parse(run(script)); }
  bool says(std::string_view script, int status, std::string_view words) const {
    return run(fmt::format("{} 2>&1", script), status).find(words) != std::string::npos;
  }

  live_cluster& cluster = live_cluster::shared();
  std::string book = unique_name("book");
};

TEST_CASE_FIXTURE(shell, "piped lines come back as they were, in both directions") {
  CHECK(run("seq 25000 | quipu log append $book | sort -nu | wc -l") == "25000\n");
  CHECK(run("quipu log read $book") == run("seq 25000"));
  CHECK(run("quipu log read $book --reverse --limit 12000") == run("seq 25000 -1 13001"));
  CHECK(run("quipu log tail $book -n 2 --no-follow") == "24999\n25000\n");
}

TEST_CASE_FIXTURE(shell, "arguments are records, whatever they look like") {
  run("quipu log append $book --tag a '[1,2]' '{}' '' status --tag b -- --json");
  CHECK(run("quipu log read $book --tag b") == "[1,2]\n{}\n\nstatus\n--json\n");
  run("printf 'a\\r\\n\\377' | quipu log append $book --raw");
  CHECK(json("quipu log read $book --reverse --limit 1 --json").at("data_base64") == "YQ0K/w==");
}

TEST_CASE_FIXTURE(shell, "a bad line is named, and nothing after it is appended") {
  CHECK(says("(echo a; head -c 2000000 /dev/zero; echo; echo b) | quipu log append $book", 1,
             "line 2"));
  CHECK(run("quipu log read $book") == "a\n");
}

TEST_CASE_FIXTURE(shell, "a guard and a key each let an append through once") {
  const std::string keyed = "quipu log append $book --key $book --if-last 0 a b";
  CHECK(run(keyed) == run(keyed));
  CHECK(says("quipu log append $book --if-last 0 c --json", 1, "condition_failed"));
  CHECK(run("quipu log read $book") == "a\nb\n");
}

TEST_CASE_FIXTURE(shell, "books are trimmed, limited, listed and deleted from the command line") {
  run("quipu log trim $book --json --before $(quipu log append $book a b | tail -n 1)");
  CHECK(run("quipu log read $book") == "b\n");
  run("quipu log retention $book --max-age 7d; quipu log retention $book --max-bytes 1MiB");
  CHECK(run("quipu log retention $book --json") == "{\"max_age\":\"7d\",\"max_bytes\":1048576}\n");
  run("quipu log list | grep $book");
  run("quipu log delete $book --json && quipu log list | grep $book", 1);
}

TEST_CASE_FIXTURE(shell, "mistakes in the arguments exit with 2, and name the cause") {
  CHECK(says("quipu log read $book --from -1", 2, "not a seqnum"));
  CHECK(says("quipu log read $book --form 1", 2, "--form"));
  CHECK(says("quipu log", 2, "append"));
}

TEST_CASE_FIXTURE(shell, "bench does as many operations as it reports") {
  CHECK(json("quipu bench append --book $book --count 3000 --size 0 --json").at("ops") == 3000);
  CHECK(run("quipu log read $book | wc -l") == "3000\n");
  CHECK(json("quipu bench read --records 500 --tags 7 --count 900 --json").at("ops") == 900);
  CHECK(json("quipu bench replay --records 3000 --count 2 --json").at("ops") == 2);
}

TEST_CASE_FIXTURE(shell, "a drill verifies its workload, keeps to its budget and leaves no book") {
  CHECK(json("quipu drill swap --rounds 2 --json").at("rounds").as_array().size() == 2);
  CHECK(json("quipu drill crash main/sequencer/0 --json").at("verified") == true);
  CHECK(says("quipu drill --budget 1us", 1, "over the budget"));
  run("quipu log list | grep drill", 1);
}

TEST_CASE_FIXTURE(shell, "an operator inspects, swaps, drains and applies") {
  CHECK(says("quipu status", 0, "more failure"));
  CHECK(says("quipu actors", 0, "n2/supervisor"));
  CHECK(json("quipu sequencer swap main --to n2 --json").at("sequencer") == "n2");
  CHECK(json("quipu actors main/sequencer/0 --json").at("node") == "n2");
  CHECK(says("quipu drain n3", 0, "safe to stop"));
  run("quipu drain n3 --cancel");
  CHECK(says("quipu apply " + cluster.folder->shape().config_path().string(), 0, "Nothing to"));
  run("quipu disk lost n1 2>&1", 1);
}

TEST_CASE_FIXTURE(shell, "dev refuses a port that is in use") {
  CHECK(says("quipu dev --dir " + cluster.folder->shape().dir.string(), 1, "in use"));
}

TEST_CASE_FIXTURE(shell, "the demo holds") {
  CHECK(says("quipu demo", 0, "Everything held"));
}

}  // namespace
}  // namespace quipu
