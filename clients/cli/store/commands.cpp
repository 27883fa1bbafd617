#include "clients/cli/library_commands.hpp"
#include "clients/cli/option_values.hpp"
#include "clients/cli/store/actions.hpp"
#include "clients/cli/store/measurements.hpp"

namespace quipu {
namespace stores::cli {
namespace {

constexpr number_between some_number{1, no_limit};

class store_commands {
public:
  explicit store_commands(const command_tree& commands)
      : commands_{commands}, group_{commands.root.subcommand("store", "Keep JSON objects")} {}

  void declare_reads() const {
    add_snapshot_options(on_object("get", "Print an object", get_object));
    const auto list = on_store("list", "Print keys, or with --json whole objects", list_objects);
    add_range_options(list);
    list.value("--limit N", given_->limit, some_number, "At most this many");
    for (const bool follow : {false, true}) {
      on_object(follow ? "watch" : "versions",
                follow ? "Print an object, and then each new version"
                       : "Print the versions that are kept",
                [follow](auto& run, auto& given) { return show_versions(run, given, follow); })
          .value("--after SEQ", given_->after, parse_seqnum,
                 "Start with the version after this one");
    }
  }

  void declare_writes() const {
    add_json(writing("put", "Store an object, and print its version", change_kind::put));
    writing("delete", "Delete an object", change_kind::remove);
    const auto patch =
        writing("patch", "Apply a JSON Patch, and print the new document", change_kind::json_patch);
    add_json(patch);
    patch.flag("--merge", given_->merge, "It is a Merge Patch");
    patch.flag("--create", given_->create, "Take an absent object for {}");
    const auto transact = command(
        "transact", "Run a transaction, as POST /v1/transactions takes it", run_transaction);
    add_json(transact);
    add_key(transact);
  }

  void declare_upkeep() const {
    on_store("import", R"(Put each {"key", "value"} of a JSON Lines file)", import_objects)
        .text("FILE", given_->file, "Default: standard input");
    add_range_options(on_store("export", "Print one snapshot as JSON Lines", export_objects));
    const auto settings =
        on_store("settings", "Show or change a store's settings", change_settings);
    settings.value("--history DURATION", given_->settings.history, parse_duration,
                   "How long old versions are kept");
    settings.value("--views POLICY", given_->settings.views, parse_view_policy,
                   "none, local or backed_up");
    settings.value("--snapshot-every N", given_->settings.snapshot_every,
                   number_between{0, 1'000'000'000},
                   "Patches between an object's snapshots; 0 for none until history expires");
  }

private:
  using action = std::function<result<>(const invocation&, const options&)>;

  command_syntax command(const std::string& name, const std::string& help, action act) const {
    return commands_.client_command(
        group_, name, help,
        [given = given_, act = std::move(act)](auto& run) { return act(run, *given); });
  }

  command_syntax on_store(const std::string& name, const std::string& help, action act) const {
    const auto declared = command(name, help, std::move(act));
    declared.text("STORE", given_->store, "NAME, or NAME@COLOR").required();
    return declared;
  }

  command_syntax on_object(const std::string& name, const std::string& help, action act) const {
    const auto declared = on_store(name, help, std::move(act));
    declared.text("KEY", given_->key, "The object's key").required();
    return declared;
  }

  command_syntax writing(const std::string& name, const std::string& help, change_kind kind) const {
    const auto declared = on_object(
        name, help, [kind](auto& run, auto& given) { return write_object(run, given, kind); });
    declared.value("--if-version SEQ", given_->if_version, parse_seqnum,
                   "Only if the object is at this version (0: absent)");
    add_key(declared);
    return declared;
  }

  void add_json(command_syntax to) const {
    to.text("JSON", given_->json, "Default: standard input");
  }

  void add_key(command_syntax to) const {
    to.text("--key KEY", given_->idempotency_key,
            "An idempotency key: a repeat writes nothing more");
  }

  void add_snapshot_options(command_syntax to) const {
    const auto seq = to.value("--at SEQ", given_->at.seq, parse_seqnum, "As of this seqnum");
    to.value("--at-time TIME", given_->at.time, parse_time, "As of this log time, in RFC 3339")
        .excludes(seq);
    to.value("--consistency LEVEL", given_->level, parse_consistency,
             "latest (default), stale, or the text of a Ticket");
  }

  void add_range_options(command_syntax to) const {
    to.text("--prefix PREFIX", given_->prefix, "Only the keys that start with this");
    to.text("--after KEY", given_->after_key, "Only the keys that sort after this one");
    add_snapshot_options(to);
  }

  const command_tree& commands_;
  command_syntax group_;
  std::shared_ptr<options> given_ = std::make_shared<options>();
};

void declare_benches(const command_tree& commands) {
  const auto group = commands.bench.subcommand("store", "Objects, which stay in the store");
  const auto load = std::make_shared<load_options>();
  const auto bench = [&](const char* name, const char* help, decltype(&bench_put) measure) {
    const auto declared = commands.client_command(
        group, name, help, [load, measure](auto& run) { return measure(run, *load); });
    declared.text("--store STORE", load->store, "Default: bench");
    declared.value("--count N", load->count, some_number, "Stop after this many");
    return declared;
  };
  const auto puts = bench("put", "Puts: each key once, and then at random", bench_put);
  const auto gets = bench("get", "Latest gets of random keys, which it puts first", bench_get);
  const auto transfers =
      bench("transfer", "Serializable transfers between two random objects", bench_transfer);
  for (const auto each :
       {puts, gets, transfers, bench("increment", "Increments of one object", bench_increment)}) {
    each.value("--seconds S", load->length, parse_seconds, "Default: 4");
    each.value("--in-flight N", load->in_flight, number_between{1, limits::open_queries},
               "Default: 2048 writes, 256 gets or 512 transfers");
  }
  for (const auto each : {puts, gets, transfers}) {
    each.value("--keys N", load->keys, some_number, "Default: 100000");
  }
  for (const auto each : {puts, gets}) {
    each.value("--size BYTES", load->size, parse_record_size, "Of a document (default: 1024)");
  }
  bench("cold", "Reads of a patched object, with no view of it anywhere", bench_cold)
      .value("--writes N", load->writes, some_number,
             "How many patches it gets first (default: 100)");
}

}  // namespace
}  // namespace stores::cli

void declare_store(const command_tree& commands) {
  const stores::cli::store_commands declared{commands};
  declared.declare_reads();
  declared.declare_writes();
  declared.declare_upkeep();
  stores::cli::declare_benches(commands);
}

}  // namespace quipu
