#include "clients/cli/command_line.hpp"

#include <cstdlib>

#include <boost/json/serialize.hpp>

#include "clients/cli/bench.hpp"
#include "clients/cli/command_syntax.hpp"
#include "clients/cli/console.hpp"
#include "clients/cli/demo.hpp"
#include "clients/cli/dev.hpp"
#include "clients/cli/drill.hpp"
#include "clients/cli/library_commands.hpp"
#include "clients/cli/log_append.hpp"
#include "clients/cli/log_commands.hpp"
#include "clients/cli/option_values.hpp"
#include "messages/limits.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

constexpr const char* book_help = "NAME, or NAME@COLOR";
constexpr const char* read_book_help = "NAME, NAME@COLOR, or @COLOR for all the books of a color";
constexpr const char* tag_help = "Only the records with this tag";
constexpr number_between any_count{0, no_limit};
constexpr number_between some_count{1, no_limit};

result<int> status_of(const result<>& outcome) {
  return outcome.and_then(flush_output).map([] { return EXIT_SUCCESS; });
}

/// Declares the commands, and holds what their options are read into.
class program {
public:
  explicit program(const node_runner& run_node) : run_node_{run_node} {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started.
    if (const char* urls = std::getenv("QUIPU_URL"); urls != nullptr && *urls != '\0') {
      urls_ = urls;
    }
  }

  void declare(command_syntax root) {
    add_client_options(root);
    declare_local(root);
    const auto log = root.subcommand("log", "Append to books, read them and manage them");
    declare_append(log);
    declare_reads(log);
    declare_books(log);
    declare_inspection(root);
    declare_changes(root);
    declare_drill(root);
    const auto bench = root.subcommand("bench", "Measure a cluster through the C++ client");
    declare_bench(bench);
    const command_tree commands{root, bench, std::bind_front(&program::client_command, this)};
    for (const auto declare : {declare_store, declare_queue, declare_flow, declare_relay}) {
      declare(commands);
    }
  }

  void complain(const error& why) const {
    boost::json::object shown{{"code", name_of(why.code)}, {"message", why.message}};
    if (why.code == error_code::condition_failed) {
      shown["last"] = text_of(why.last);
    }
    note(json_ ? boost::json::serialize(shown) : "quipu: " + why.message);
  }

private:
  void add_client_options(command_syntax command) {
    command.text("--url URLS", urls_,
                 "Nodes, with commas between (default: $QUIPU_URL, or http://127.0.0.1:7400)");
    command.flag("--json", json_, "Print JSON");
    command.value("--timeout DURATION", timeout_, parse_timeout,
                  "How long each request is retried (default: 10s)");
  }

  command_syntax client_command(command_syntax parent, const std::string& name,
                                const std::string& help, client_action action) {
    const auto command = parent.subcommand(name, help);
    add_client_options(command);
    command.runs([this, action = std::move(action)] { return status_of(connect_and(action)); });
    return command;
  }

  result<> connect_and(const client_action& action) const {
    const duration patience = std::min(timeout_, client_options{}.connect_timeout);
    auto cluster = client::connect(urls_, {timeout_, patience});
    if (cluster) {
      return action({*cluster, json_, timeout_});
    }
    if (cluster.error().code == error_code::unavailable) {
      cluster.error().message +=
          ". Start a cluster with `quipu dev`, or name a running one with --url or QUIPU_URL";
    }
    return fail(std::move(cluster.error()));
  }

  void add_shape_options(command_syntax command) {
    command.value("--nodes N", shape_.nodes, number_between{1, local_shape::most_nodes},
                  "How many nodes (default: 3)");
    command.text("--dir DIR", shape_.dir, "For cluster.toml and the data (default: quipu-data)");
    command.value("--port PORT", shape_.port, number_between{1, 65536 - local_shape::ports},
                  "The first of 100 ports, and the HTTP port of n1 (default: 7400)");
  }

  void declare_local(command_syntax root) {
    root.subcommand("demo", "Tour a real three-node cluster, and kill a node").runs([] {
      return status_of(run_demo());
    });
    const auto dev = root.subcommand("dev", "Run a local cluster that keeps its data");
    add_shape_options(dev);
    dev.runs([this] { return status_of(run_dev(shape_)); });
    const auto init = root.subcommand("init", "Write a cluster.toml for loopback");
    add_shape_options(init);
    init.runs([this] { return status_of(run_init(shape_)); });
    const auto node = root.subcommand("node", "Run one node in the foreground");
    node.text("--config FILE", config_path_, "The cluster.toml").required();
    node.text("--name NODE", node_, "Which of its nodes this is").required();
    node.runs([this] { return run_node_(config_path_, node_); });
  }

  void declare_append(command_syntax log) {
    const auto append = client_command(log, "append", "Append records, and print their seqnums",
                                       [this](auto& run) { return append_records(run, append_); });
    append.text("BOOK", append_.book, book_help).required();
    const auto records =
        append.texts("RECORD", append_.records, "With none, each line of standard input is one");
    append.flag("--raw", append_.raw, "Take all of standard input as one record").excludes(records);
    append.texts("--tag TAG", append_.tags, "Put this tag on each record; may be repeated");
    const auto guard = append.value("--if-last SEQ", append_.if_last, parse_seqnum,
                                    "Only if the tag, or else the book, ends at SEQ (0: is empty)");
    append.text("--if-tag TAG", append_.if_tag, "The tag that --if-last guards").needs(guard);
    append.text("--key KEY", append_.key, "An idempotency key: a repeat appends nothing more");
  }

  void declare_reads(command_syntax log) {
    const auto read = client_command(log, "read", "Print records",
                                     [this](auto& run) { return read_records(run, read_); });
    read.text("BOOK", read_.range.book, read_book_help).required();
    read.text("--tag TAG", read_.range.tag, tag_help);
    read.value("--from SEQ", read_.range.from, parse_seqnum, "Where to start, inclusive");
    read.value("--to SEQ", read_.range.to, parse_seqnum, "Where to stop, inclusive");
    read.value("--limit N", read_.limit, some_count, "At most this many records");
    read.flag("--reverse", read_.range.reverse, "Newest first");
    read.value("--wait DURATION", read_.range.wait, parse_duration, "Wait for a first record");
    read.value("--consistency LEVEL", read_.range.consistency, parse_consistency,
               "latest (default), stale, or the text of a Ticket");

    const auto tail = client_command(log, "tail", "Print the last records, and follow new ones",
                                     [this](auto& run) { return tail_records(run, tail_); });
    tail.text("BOOK", tail_.book, read_book_help).required();
    tail.text("--tag TAG", tail_.tag, tag_help);
    const auto lines = tail.value("-n,--lines N", tail_.lines, any_count, "How many (default: 10)");
    tail.value("--from SEQ", tail_.from, parse_seqnum, "Start here instead").excludes(lines);
    tail.flag("--no-follow", tail_.no_follow, "Stop at the end");
  }

  void declare_books(command_syntax log) {
    const auto trim = client_command(log, "trim", "Drop the records below a seqnum",
                                     [this](auto& run) { return trim_book(run, trim_); });
    trim.text("BOOK", trim_.book, book_help).required();
    trim.value("--before SEQ", trim_.before, parse_seqnum, "The first to keep").required();
    trim.text("--tag TAG", trim_.tag, "Drop them from this tag's sub-stream alone");

    client_command(log, "list", "List the books of a color", [this](auto& run) {
      return list_books(run, color_);
    }).text("--color COLOR", color_, "Which color (default: main)");
    client_command(log, "delete", "Delete a book and all its records",
                   [this](auto& run) { return delete_book(run, book_); })
        .text("BOOK", book_, book_help)
        .required();

    const auto keep = client_command(log, "retention", "Show or change how much of a book is kept",
                                     [this](auto& run) { return change_retention(run, keep_); });
    keep.text("BOOK", keep_.book, book_help).required();
    keep.value("--max-age DURATION", keep_.max_age, parse_duration, "Such as 7d; 0 for no limit");
    keep.value("--max-bytes SIZE", keep_.max_bytes, parse_bytes, "Such as 10GiB; 0 for no limit");
  }

  void declare_inspection(command_syntax root) {
    client_command(root, "status", "Show nodes, colors and recent reconfigurations", show_status);
    client_command(root, "actors", "List every actor, or show one actor's state",
                   [this](auto& run) { return show_actors(run, actor_); })
        .text("PATH", actor_, "Such as main/sequencer/0");
  }

  void declare_changes(command_syntax root) {
    const auto apply = client_command(root, "apply", "Change the cluster to match a cluster.toml",
                                      [this](auto& run) { return apply_file(run, apply_); });
    apply.text("FILE", apply_.file, "The new cluster.toml").required();
    apply.flag("--dry-run", apply_.dry_run, "Only show the plan");
    apply.value("--wait DURATION", apply_.wait, parse_duration, "For it to settle (default: 1h)");

    const auto drain = client_command(root, "drain", "Move work off a node so that it can stop",
                                      [this](auto& run) { return drain_node(run, drain_); });
    drain.text("NODE", drain_.node, "Which node").required();
    drain.flag("--cancel", drain_.cancel, "Let it take work again");
    drain.value("--wait DURATION", drain_.wait, parse_duration, "For it to drain (default: 10m)");

    add_swap_options(client_command(root.subcommand("sequencer", "Manage sequencers"), "swap",
                                    "Hand a color's ordering to another node",
                                    [this](auto& run) { return swap_sequencer(run, drill_.swap); }))
        .required();
    client_command(root.subcommand("disk", "Manage disks"), "lost",
                   "Declare that a stopped node's data will never come back",
                   [this](auto& run) { return declare_disk_lost(run, node_); })
        .text("NODE", node_, "Which node")
        .required();
  }

  command_syntax::option add_swap_options(command_syntax command) {
    command.text("--to NODE", drill_.swap.to, "Where the sequencer goes");
    command.text("--tree-node NAME", drill_.swap.tree_node, "Move this tree node instead");
    return command.text("COLOR", drill_.swap.color, "Such as main");
  }

  command_syntax drill_command(command_syntax parent, const std::string& name,
                               const std::string& help) {
    const auto command =
        client_command(parent, name, help, [this](auto& run) { return run_drill(run, drill_); });
    command.value("--rounds N", drill_.rounds, number_between{1, 10'000}, "Default: 1");
    command.value("--budget DURATION", drill_.budget, parse_duration, "Fail on a longer pause");
    return command;
  }

  void declare_drill(command_syntax root) {
    const auto drill = drill_command(root, "drill", "Rehearse a failover under a checked workload");
    add_swap_options(drill_command(drill, "swap", "Swap a sequencer (by default, main's)"));
    drill_command(drill, "crash", "Crash an actor")
        .text("PATH", drill_.crash, "As `quipu actors` lists it")
        .required();
  }

  command_syntax bench_command(command_syntax bench, const std::string& name,
                               const std::string& help, decltype(&bench_append) measure) {
    const auto command = client_command(
        bench, name, help, [this, measure](auto& run) { return measure(run, bench_); });
    command.value("--size BYTES", bench_.size, parse_record_size, "Of a record (default: 1024)");
    command.value("--in-flight N", bench_.in_flight, number_between{1, limits::open_queries},
                  "Default: 2048 appends, 256 reads or 1 replay");
    const auto seconds = command.value("--seconds S", bench_.length, parse_seconds, "Default: 4");
    command.value("--count N", bench_.count, some_count, "Stop after this many").excludes(seconds);
    command.text("--book BOOK", bench_.book, "Default: bench");
    command.value("--tags N", bench_.tags, any_count, "A record has one of N tags (default: 1)");
    return command;
  }

  void declare_bench(command_syntax bench) {
    bench_command(bench, "append", "Single appends, which stay in the log", bench_append)
        .value("--books N", bench_.books, some_count, "Spread them over BOOK-0, BOOK-1 and so on");
    for (const auto command :
         {bench_command(bench, "read", "Warm reads of one record by tag", bench_read),
          bench_command(bench, "replay", "Warm reads of a whole book in order", bench_replay)}) {
      command.value("--records N", bench_.records, number_between{1, 100'000'000},
                    "How many to fill a temporary book with (default: 50000)");
      command.value("--consistency LEVEL", bench_.level, parse_level,
                    "latest, ticket (default) or stale");
    }
  }

  const node_runner& run_node_;
  std::string urls_ = "http://127.0.0.1:7400";
  bool json_ = false;
  duration timeout_ = std::chrono::seconds{10};

  local_shape shape_{"quipu-data"};
  std::string config_path_;
  std::string node_;
  std::string book_;
  std::string color_{main_color};
  std::optional<std::string> actor_;
  append_options append_;
  read_options read_;
  tail_options tail_;
  quipu::trim trim_;
  retention_options keep_;
  apply_options apply_;
  drain_options drain_;
  drill_options drill_;
  bench_options bench_;
};

}  // namespace

int run_command_line(int argc, char** argv, const node_runner& run_node) {
  program commands{run_node};
  result<int> status;
  try {
    status = parse_and_run(argc, argv, "Quipu, a replicated shared log",
                           [&](command_syntax root) { commands.declare(root); });
  } catch (const std::exception& unexpected) {
    status = fail(error_code::io_failed, unexpected.what());
  }
  if (!status) {
    std::ignore = flush_output();
    commands.complain(status.error());
  }
  return status.value_or(EXIT_FAILURE);
}

}  // namespace quipu
