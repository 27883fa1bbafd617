#include "clients/cli/bench.hpp"

#include <fmt/format.h>

#include "clients/cli/closed_loop.hpp"
#include "clients/cli/console.hpp"
#include "clients/cli/random_load.hpp"
#include "clients/cli/waiting.hpp"
#include "messages/limits.hpp"
#include "messages/session.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

constexpr std::uint64_t usual_appends_in_flight = 2048;
constexpr std::uint64_t usual_reads_in_flight = 256;

std::string tag_of(std::uint64_t number) {
  return "t" + std::to_string(number);
}

std::vector<std::string> tags_of(const bench_options& options, std::uint64_t number) {
  return options.tags == 0 ? std::vector<std::string>{}
                           : std::vector<std::string>{tag_of(number % options.tags)};
}

/// Puts the suffix before any `@color`.
std::string with_suffix(std::string book, std::string_view suffix) {
  return book.insert(std::min(book.find('@'), book.size()), suffix);
}

/// Callbacks cannot be slowed down, so more than this in flight would be refused.
std::uint64_t most_appends_in_flight(const bench_options& options) {
  constexpr std::size_t most_overhead_bytes = 512;
  return session::backlog_bytes / (options.size + most_overhead_bytes);
}

/// A book whose record i has the tag i modulo the number of tags.
struct filled_book {
  std::string name;
  std::vector<seqnum> seqnums;
  consistency level;
};

result<> fill_and_warm(client& cluster, const bench_options& options, filled_book& book) {
  random_load random{options.size};
  std::uint64_t sent = 0;
  ticket position;
  const load_shape shape{
      std::min(usual_appends_in_flight, most_appends_in_flight(options)), {}, options.records};
  const auto filled = closed_loop::run(cluster, shape, [&](closed_loop& loop, instant started) {
    cluster.append(book.name, random.data(), tags_of(options, sent++),
                   [&, started](const result<receipt>& done) {
                     if (done) {
                       book.seqnums.push_back(done->seq);
                       position = done->ticket;
                     }
                     done ? loop.succeeded(started, options.size) : loop.failed(done.error());
                   });
  });
  if (filled.first_error || interrupted()) {
    return fail(filled.first_error.value_or(error{error_code::refused, "interrupted"}));
  }
  book.level = std::holds_alternative<ticket>(options.level) ? position : options.level;
  return for_each_record(cluster, {book.name}, no_limit, [](const record&) {});
}

result<> with_filled_book(const invocation& run, const bench_options& options,
                          const std::function<result<>(const filled_book&)>& measure) {
  catch_interruptions();
  filled_book book{with_suffix(options.book, unique_name(""))};
  auto outcome = fill_and_warm(run.cluster, options, book).and_then([&] { return measure(book); });
  if (book.seqnums.empty()) {
    return outcome;
  }
  const auto deleted = run.cluster.delete_book(book.name);
  return outcome.and_then([&] { return deleted.map([](const receipt&) {}); });
}

/// Reads the whole book in order, a page at a time, as one operation.
void replay_from(client& cluster, const filled_book& book, seqnum from, std::uint64_t bytes,
                 closed_loop& loop, instant started) {
  const query range{
      .book = book.name, .from = from, .limit = limits::page_records, .consistency = book.level};
  cluster.read(range, [&, bytes, started](const result<page>& found) mutable {
    if (!found || found->records.empty()) {
      loop.failed(found ? error{error_code::absent, "the book ended early"} : found.error());
      return;
    }
    for (const record& each : found->records) {
      bytes += each.data.size();
    }
    const seqnum last = found->records.back().seq;
    last == book.seqnums.back() ? loop.succeeded(started, bytes)
                                : replay_from(cluster, book, after(last), bytes, loop, started);
  });
}

}  // namespace

result<> bench_append(const invocation& run, const bench_options& options) {
  const std::uint64_t wanted = options.in_flight.value_or(usual_appends_in_flight);
  const load_shape shape{std::min(wanted, most_appends_in_flight(options)), options.length,
                         options.count};
  if (shape.in_flight < wanted) {
    note(fmt::format("quipu: only {} records of this size fit in flight", shape.in_flight));
  }
  catch_interruptions();
  random_load random{options.size};
  auto seen = closed_loop::run(run.cluster, shape, [&](closed_loop& loop, instant started) {
    auto book = options.books == 1
                    ? options.book
                    : with_suffix(options.book, "-" + std::to_string(random.below(options.books)));
    run.cluster.append(std::move(book), random.data(),
                       tags_of(options, random.below(std::max<std::uint64_t>(options.tags, 1))),
                       [&loop, started](const result<receipt>& done) {
                         done ? loop.succeeded(started, 0) : loop.failed(done.error());
                       });
  });
  seen.bytes = seen.latencies.total() * options.size;
  return report(run, "appends", seen);
}

result<> bench_read(const invocation& run, const bench_options& options) {
  const load_shape shape{options.in_flight.value_or(usual_reads_in_flight), options.length,
                         options.count};
  const std::uint64_t tags = std::max<std::uint64_t>(options.tags, 1);
  random_load random{0};
  return with_filled_book(run, options, [&](const filled_book& book) {
    // It starts anywhere after the tag's previous record, so that every read finds one.
    const auto read_one = [&](closed_loop& loop, instant started) {
      const std::uint64_t sought = random.below(book.seqnums.size());
      const seqnum from = book.seqnums[sought - random.below(std::min(tags, sought + 1))];
      const std::string tag = options.tags == 0 ? "" : tag_of(sought % tags);
      run.cluster.read(
          {.book = book.name, .tag = tag, .from = from, .limit = 1, .consistency = book.level},
          [&loop, started](const result<page>& found) {
            if (found && found->records.size() == 1) {
              loop.succeeded(started, found->records.front().data.size());
            } else {
              loop.failed(found ? error{error_code::absent, "a record is missing"} : found.error());
            }
          });
    };
    return report(run, "reads", closed_loop::run(run.cluster, shape, read_one));
  });
}

result<> bench_replay(const invocation& run, const bench_options& options) {
  const load_shape shape{options.in_flight.value_or(1), options.length, options.count};
  return with_filled_book(run, options, [&](const filled_book& book) {
    const auto replay = [&](closed_loop& loop, instant started) {
      replay_from(run.cluster, book, book.seqnums.front(), 0, loop, started);
    };
    return report(run, "replays", closed_loop::run(run.cluster, shape, replay));
  });
}

}  // namespace quipu
