#include "clients/cli/queue/actions.hpp"

#include <iostream>

#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "clients/cli/record_input.hpp"
#include "clients/cpp/queue/queue.hpp"
#include "messages/queue/checks.hpp"
#include "messages/queue/shapes.hpp"

namespace quipu::queues {
namespace {

/// Gathers messages, pushes them a batch at a time, and prints their ids.
class batch_pusher {
public:
  batch_pusher(const invocation& run, const command_options& options)
      : run_{run}, options_{options}, target_{run.cluster, options.queue} {}

  result<> add(std::string data) {
    bytes_ += data.size();
    batch_.push_back(
        {std::move(data), options_.key.value_or(""), options_.delay.value_or(duration::zero())});
    return batch_.size() == most_at_once || bytes_ >= limits::record_bytes ? flush() : result<>{};
  }

  result<> flush() {
    const std::size_t count = batch_.size();
    if (count == 0) {
      return {};
    }
    bytes_ = 0;
    return target_.push_all({std::exchange(batch_, {})}).and_then([&](const receipt& pushed) {
      for (std::size_t index = 0; index < count; ++index) {
        const std::string id = text_of(after(pushed.seq, index));
        print_line(run_.json ? fmt::format(R"({{"id":"{}"}})", id) : id);
      }
      return flush_output();
    });
  }

private:
  const invocation& run_;
  const command_options& options_;
  queue target_;
  std::vector<new_message> batch_;
  std::size_t bytes_ = 0;
};

// A line waits for its batch only while more input is at hand.
result<> push_lines(batch_pusher& pusher) {
  std::ios::sync_with_stdio(false);
  record_input input{std::cin};
  for (std::size_t number = 1;; ++number) {
    auto line = input.next_line();
    if (!line) {
      line.error().message = fmt::format("line {}: {}", number, line.error().message);
      return pusher.flush().and_then([&] { return result<>{fail(line.error())}; });
    }
    if (!*line) {
      return pusher.flush();
    }
    auto pushed = pusher.add(std::move(**line)).and_then([&] {
      return std::cin.rdbuf()->in_avail() > 0 ? result<>{} : pusher.flush();
    });
    if (!pushed) {
      return pushed;
    }
  }
}

/// `label` goes before the data, with a tab.
void print_message(const invocation& run, const queued_message& shown, const std::string& label) {
  if (run.json) {
    print_json(json_of(shown));
  } else {
    print_record({.data = label.empty() ? shown.data : label + '\t' + shown.data}, false);
  }
}

/// Fails if any receipt is stale.
result<> settle_all(const queue& source, const settlement& request, bool prints_json) {
  return source.settle(request).and_then([&](const settled& outcome) {
    result<> verdict;
    for (std::size_t index = 0; index < request.receipts.size(); ++index) {
      if (prints_json) {
        print_json(json_of(request.receipts[index], outcome.accepted[index]));
      }
      if (!outcome.accepted[index] && verdict) {
        verdict = fail(stale_receipt(request.receipts[index]));
      } else if (!outcome.accepted[index]) {
        verdict.error().message += "; also stale: " + request.receipts[index].text();
      }
    }
    return verdict;
  });
}

result<> settle_words(const invocation& run, const command_options& options, settlement request) {
  for (const std::string& each : options.words) {
    const auto parsed = lease_receipt::parse(each);
    if (!parsed) {
      return fail(parsed.error());
    }
    request.receipts.push_back(*parsed);
  }
  return settle_all({run.cluster, options.queue}, request, run.json);
}

void print_fields(const invocation& run, const boost::json::object& fields) {
  if (run.json) {
    print_json(fields);
    return;
  }
  table_rows rows;
  for (const auto& field : fields) {
    if (!field.value().is_object()) {
      rows.push_back({field.key(), cell_of(field.value())});
      continue;
    }
    for (const auto& inner : field.value().get_object()) {
      rows.push_back({inner.key(), cell_of(inner.value())});
    }
  }
  print_line(format_table(rows));
}

std::string own_name(const command_options& options) {
  return options.queue.substr(0, options.queue.find('@'));
}

}  // namespace

result<> run_push(const invocation& run, const command_options& options) {
  if (auto checked = options.key ? check_label("key", *options.key) : result<>{}; !checked) {
    return checked;
  }
  batch_pusher pusher{run, options};
  if (options.words.empty()) {
    return push_lines(pusher);
  }
  for (const std::string& each : options.words) {
    if (auto pushed = pusher.add(each); !pushed) {
      return pushed;
    }
  }
  return pusher.flush();
}

result<> run_claim(const invocation& run, const command_options& options) {
  const queue source{run.cluster, options.queue};
  claim_request request{.wait = options.wait};
  request.max = options.max.value_or(request.max);
  request.lease = options.lease.value_or(request.lease);
  return source.claim(request).and_then([&](const message_list& claimed) {
    settlement acks;
    for (const queued_message& each : claimed.messages) {
      print_message(run, each, options.ack ? "" : each.receipt.text());
      acks.receipts.push_back(each.receipt);
    }
    // Nothing is acknowledged that could not be printed.
    return flush_output().and_then([&] {
      return options.ack && !acks.receipts.empty() ? settle_all(source, acks, false) : result<>{};
    });
  });
}

result<> run_ack(const invocation& run, const command_options& options) {
  return settle_words(run, options, {.verb = verb::ack});
}

result<> run_extend(const invocation& run, const command_options& options) {
  return settle_words(run, options, {.verb = verb::extend, .span = options.lease});
}

result<> run_reject(const invocation& run, const command_options& options) {
  return settle_words(run, options,
                      {.verb = verb::reject, .span = options.delay, .reason = options.reason});
}

result<> run_peek(const invocation& run, const command_options& options) {
  const queue source{run.cluster, options.queue};
  return source.peek(options.max.value_or(1)).map([&](const message_list& found) {
    for (const queued_message& each : found.messages) {
      print_message(run, each, text_of(each.id));
    }
  });
}

result<> run_status(const invocation& run, const command_options& options) {
  return queue{run.cluster, options.queue}.describe().map(
      [&](const status& found) { print_fields(run, json_of(found, own_name(options))); });
}

result<> run_configure(const invocation& run, const command_options& options) {
  const queue target{run.cluster, options.queue};
  return target.describe().and_then([&](const status& found) {
    const settings& old = found.settings;
    const settings chosen{
        options.shards.value_or(old.shards), options.max_attempts.value_or(old.max_attempts),
        options.backoff.value_or(old.backoff), options.max_backoff.value_or(old.max_backoff),
        options.dead_letter.value_or(old.dead_letter)};
    return target.configure(chosen).map(
        [&](const receipt&) { print_fields(run, json_of(chosen, own_name(options))); });
  });
}

result<> run_redrive(const invocation& run, const command_options& options) {
  const queue source{run.cluster, options.queue};
  return source.redrive({options.to, options.max}).map([&](const redriven& outcome) {
    print_fields(run, {{"moved", outcome.moved}});
  });
}

result<> run_purge(const invocation& run, const command_options& options) {
  return queue{run.cluster, options.queue}.purge().map([&](const receipt& purged) {
    run.json ? print_json({{"seq", text_of(purged.seq)}})
             : print_line("Purged " + options.queue + ".");
  });
}

result<> run_list(const invocation& run, const command_options& options) {
  const std::string suffix = options.color == main_color ? "" : "@" + options.color;
  for (list_request request;;) {
    const auto found = list_queues(run.cluster, options.color, request);
    if (!found) {
      return fail(found.error());
    }
    for (const std::string& each : found->names) {
      run.json ? print_json({{"name", each + suffix}}) : print_line(each + suffix);
    }
    if (!found->more || found->names.empty()) {
      return {};
    }
    request.after = found->names.back();
  }
}

}  // namespace quipu::queues
