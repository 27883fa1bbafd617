#include "clients/cli/log_append.hpp"

#include <condition_variable>
#include <iostream>
#include <mutex>

#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "clients/cli/record_input.hpp"
#include "messages/limits.hpp"
#include "messages/spelling.hpp"
#include "messages/validation.hpp"

namespace quipu {
namespace {

/// The records to append, wherever they come from.
class record_source {
public:
  explicit record_source(const append_options& options) : options_{options} {}

  result<std::optional<std::string>> next() {
    const std::size_t index = count_++;
    if (!options_.records.empty()) {
      return index < options_.records.size() ? std::optional{options_.records[index]}
                                             : std::nullopt;
    }
    if (options_.raw) {
      return index == 0 ? input_.rest() : result<std::optional<std::string>>{};
    }
    return input_.next_line();
  }

  std::size_t count() const { return count_; }

  error blame(std::size_t number, error why) const {
    if (!options_.raw && options_.records.size() != 1) {
      const char* unit = options_.records.empty() ? "line" : "record";
      why.message = fmt::format("{} {}: {}", unit, number, why.message);
    }
    return why;
  }

private:
  const append_options& options_;
  record_input input_{std::cin};
  std::size_t count_ = 0;
};

void print_seqnum(seqnum seq, bool as_json) {
  print_line(as_json ? fmt::format(R"({{"seq":"{}"}})", raw(seq)) : text_of(seq));
}

/// Keeps many appends in flight, and prints their seqnums until one fails.
class pipeline {
public:
  pipeline(const invocation& run, const record_source& source) : run_{run}, source_{source} {}

  /// False once an append has failed.
  bool send(const append_options& options, std::string data) {
    std::unique_lock lock{mutex_};
    if (in_flight_ == limits::writer_window) {
      settled_.wait(lock, [&] { return in_flight_ <= limits::writer_window / 2; });
    }
    if (failure_) {
      return false;
    }
    ++in_flight_;
    lock.unlock();
    run_.cluster.append(options.book, std::move(data), options.tags,
                        [this, number = source_.count()](const result<receipt>& outcome) {
                          settle(number, outcome);
                        });
    return true;
  }

  result<> finish() {
    std::unique_lock lock{mutex_};
    settled_.wait(lock, [&] { return in_flight_ == 0; });
    if (failure_ && later_count_ > 0) {
      failure_->message += fmt::format(" ({} later records were appended)", later_count_);
    }
    return failure_ ? fail(*failure_) : result<>{};
  }

private:
  void settle(std::size_t number, const result<receipt>& outcome) {
    const std::lock_guard lock{mutex_};
    if (!outcome && number < failed_number_) {
      failed_number_ = number;
      failure_ = source_.blame(number, outcome.error());
    } else if (outcome && number < failed_number_) {
      print_seqnum(outcome->seq, run_.json);
    } else if (outcome) {
      ++later_count_;
    }
    if (--in_flight_ == 0) {
      std::ignore = flush_output();
    }
    if (in_flight_ == 0 || in_flight_ == limits::writer_window / 2) {
      settled_.notify_one();
    }
  }

  const invocation& run_;
  const record_source& source_;
  std::mutex mutex_;
  std::condition_variable settled_;
  std::size_t in_flight_ = 0;
  std::optional<error> failure_;
  std::size_t failed_number_ = no_limit;
  std::size_t later_count_ = 0;
};

result<> append_each(const invocation& run, const append_options& options) {
  record_source source{options};
  pipeline appends{run, source};
  auto data = source.next();
  while (data && *data && appends.send(options, std::move(**data))) {
    data = source.next();
  }
  return appends.finish().and_then(
      [&] { return data ? result<>{} : fail(source.blame(source.count(), data.error())); });
}

result<std::vector<new_record>> gather(const append_options& options) {
  record_source source{options};
  std::vector<new_record> records;
  for (std::size_t bytes = 0; records.size() <= limits::entry_records;) {
    auto data = source.next();
    if (!data) {
      return fail(source.blame(source.count(), data.error()));
    }
    if (!*data) {
      return records;
    }
    if (bytes += (*data)->size(); bytes > limits::entry_bytes) {
      break;
    }
    records.emplace_back(options.book, options.tags, std::move(**data));
  }
  return fail(error_code::too_large,
              fmt::format("with --if-last or --key the records form one entry, which holds up to "
                          "{} records and {} bytes",
                          limits::entry_records, limits::entry_bytes));
}

result<> append_as_one(const invocation& run, const append_options& options) {
  auto records = gather(options);
  if (!records || records->empty()) {
    return records.map([](const auto&) {});
  }
  const std::size_t count = records->size();
  entry request{.action = std::move(*records), .idempotency_key = options.key.value_or("")};
  if (options.if_last) {
    const std::string only_tag = options.tags.empty() ? "" : options.tags.front();
    request.guards = {{options.book, options.if_tag.value_or(only_tag), *options.if_last}};
  }
  return run.cluster.append(std::move(request)).map([&](const receipt& first) {
    for (std::size_t index = 0; index < count; ++index) {
      print_seqnum(after(first.seq, index), run.json);
    }
  });
}

// So that a mistake in the options is not blamed on line 1, or missed when there is no input.
result<> check_options(const append_options& options) {
  if (options.if_last && !options.if_tag && options.tags.size() > 1) {
    return fail(error_code::invalid, "there are several tags: say which to guard with --if-tag");
  }
  return parse_book(options.book)
      .and_then([&](const book_name& name) {
        return check(entry{std::vector<new_record>{{name.book, options.tags}}});
      })
      .and_then([&](std::size_t /*bytes*/) {
        return options.key ? check_label("idempotency key", *options.key) : result<>{};
      });
}

}  // namespace

result<> append_records(const invocation& run, const append_options& options) {
  std::ios::sync_with_stdio(false);
  return check_options(options).and_then([&] {
    return options.if_last || options.key ? append_as_one(run, options) : append_each(run, options);
  });
}

}  // namespace quipu
