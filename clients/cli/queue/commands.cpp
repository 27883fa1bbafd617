#include "clients/cli/library_commands.hpp"
#include "clients/cli/option_values.hpp"
#include "clients/cli/queue/actions.hpp"
#include "clients/cli/queue/queue_bench.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace queues {
namespace {

constexpr number_between few{1, most_at_once};
constexpr number_between any_number{1, no_limit};

class queue_commands {
public:
  explicit queue_commands(const command_tree& commands)
      : commands_{commands},
        group_{commands.root.subcommand("queue", "Push, claim and acknowledge messages")} {}

  void declare_messages() const {
    const auto push = add("push", "Push messages, and print their ids", run_push);
    push.texts("DATA", options_->words, "A message each (default: each line of standard input)");
    push.text("--key KEY", options_->key, "Picks the shard");
    push.value("--delay DURATION", options_->delay, parse_duration, "Until they are ready");

    const auto claim = add("claim", "Lease messages, and print each receipt and data", run_claim);
    claim.value("--max N", options_->max, few, "Default: 1");
    claim.value("--lease DURATION", options_->lease, parse_duration, "Default: 30s");
    claim.value("--wait DURATION", options_->wait, parse_duration, "For the first message");
    claim.flag("--ack", options_->ack, "Print the data alone, and then acknowledge");

    add("peek", "Print the id and data of the next messages", run_peek)
        .value("--max N", options_->max, few, "Default: 1");
  }

  void declare_settlements() const {
    add_settlement("ack", "Acknowledge messages", run_ack);
    add_settlement("extend", "Renew leases", run_extend)
        .value("--lease DURATION", options_->lease, parse_duration, "From now")
        .required();
    const auto reject = add_settlement("reject", "Give messages back as failed", run_reject);
    reject.value("--delay DURATION", options_->delay, parse_duration, "In place of the back-off");
    reject.text("--reason TEXT", options_->reason, "Shown with the message from now on");
  }

  void declare_upkeep() const {
    add("status", "Show a queue's depth, oldest message and settings", run_status);

    const auto configure = add("configure", "Change a queue's settings", run_configure);
    configure.value("--shards N", options_->shards, number_between{1, most_shards}, "From 1 to 16");
    configure.value("--max-attempts N", options_->max_attempts, number_between{0, 0xffff'ffff},
                    "Before a message is dead; 0 for no limit");
    configure.value("--backoff DURATION", options_->backoff, parse_duration,
                    "After the first failed attempt; it doubles with each");
    configure.value("--max-backoff DURATION", options_->max_backoff, parse_duration,
                    "The longest back-off");
    configure.text("--dead-letter QUEUE", options_->dead_letter, "Where dead messages go");

    const auto redrive = add("redrive", "Move messages out of a dead-letter queue", run_redrive);
    redrive.text("--to QUEUE", options_->to, "Default: where each died");
    redrive.value("--max N", options_->max, any_number, "Default: all that are ready");

    add("purge", "Delete a queue: its messages, leases and settings", run_purge);
    commands_
        .client_command(group_, "list", "List the queues of a color",
                        [options = options_](auto& run) { return run_list(run, *options); })
        .text("--color COLOR", options_->color, "Which color (default: main)");
  }

private:
  using action = result<> (*)(const invocation&, const command_options&);

  command_syntax add(const std::string& name, const std::string& help, action act) const {
    const auto command = commands_.client_command(
        group_, name, help, [act, options = options_](auto& run) { return act(run, *options); });
    command.text("QUEUE", options_->queue, "NAME or NAME@COLOR").required();
    return command;
  }

  command_syntax add_settlement(const std::string& name, const std::string& help,
                                action act) const {
    const auto command = add(name, help, act);
    command.texts("RECEIPT", options_->words, "As a claim printed it").required();
    return command;
  }

  const command_tree& commands_;
  command_syntax group_;
  std::shared_ptr<command_options> options_ = std::make_shared<command_options>();
};

void declare_bench(const command_tree& commands) {
  const auto shape = std::make_shared<bench_shape>();
  const auto command =
      commands.client_command(commands.bench, "queue", "Messages pushed, claimed and acknowledged",
                              [shape](auto& run) { return run_bench(run, *shape); });
  command.text("--queue QUEUE", shape->queue, "Default: bench");
  command.value("--size BYTES", shape->size, parse_record_size, "Of a message (default: 1024)");
  command.value("--in-flight N", shape->in_flight, number_between{1, 65536},
                "Messages between their push and their acknowledgement (default: 8192)");
  command.value("--batch N", shape->batch, few, "Messages in a claim (default: 256)");
  command.value("--consumers N", shape->consumers, number_between{1, 4096},
                "Claims at once (default: 16)");
  const auto seconds = command.value("--seconds S", shape->length, parse_seconds, "Default: 4");
  command.value("--count N", shape->count, any_number, "Stop after this many").excludes(seconds);
  command.value("--depth N", shape->depth, number_between{0, no_limit},
                "Push this many first, and leave as many waiting");
  command.flag("--fill", shape->fill, "Only push: --depth messages, if that is given");
}

}  // namespace
}  // namespace queues

void declare_queue(const command_tree& commands) {
  const queues::queue_commands group{commands};
  group.declare_messages();
  group.declare_settlements();
  group.declare_upkeep();
  queues::declare_bench(commands);
}

}  // namespace quipu
