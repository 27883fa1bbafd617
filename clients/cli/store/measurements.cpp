#include "clients/cli/store/measurements.hpp"

#include <random>
#include <thread>

#include <fmt/format.h>

#include "clients/cli/closed_loop.hpp"
#include "clients/cli/waiting.hpp"
#include "clients/cpp/store/transactions.hpp"

namespace quipu::stores::cli {
namespace {

constexpr std::uint64_t usual_writes_in_flight = 2048;
constexpr std::uint64_t usual_reads_in_flight = 256;
constexpr std::uint64_t usual_cold_reads = 1000;

load_shape shape_of(const load_options& load, std::uint64_t usual_in_flight) {
  const std::uint64_t fitting = session::backlog_bytes / (load.size + 512);
  return {std::min(load.in_flight.value_or(usual_in_flight), fitting), load.length, load.count};
}

template <class Reply>
callback<Reply> counted(closed_loop& loop, instant started, std::uint64_t bytes) {
  return [&loop, started, bytes](const result<Reply>& done) {
    done ? loop.succeeded(started, bytes) : loop.failed(done.error());
  };
}

result<> completed(const measurement& seen) {
  if (seen.first_error || interrupted()) {
    return fail(seen.first_error.value_or(error{error_code::refused, "interrupted"}));
  }
  return {};
}

/// A document of exactly `bytes`, or else the smallest.
std::string random_document(std::size_t bytes) {
  constexpr std::string_view start = R"({"balance":1000,"filler":")";
  std::minstd_rand random{std::random_device{}()};
  std::string text{start};
  while (text.size() + 2 < bytes) {
    text += static_cast<char>('a' + random() % 26);
  }
  return text + "\"}";
}

/// Draws keys. The first round has each once, in order.
class key_source {
public:
  key_source(const char* prefix, std::uint64_t count) : prefix_{prefix}, count_{count} {}

  std::string next() { return named(drawn_ < count_ ? drawn_++ : random_() % count_); }

  std::pair<std::string, std::string> two() {
    const std::uint64_t first = random_() % count_;
    return {named(first),
            named((first + 1 + random_() % std::max<std::uint64_t>(count_ - 1, 1)) % count_)};
  }

private:
  std::string named(std::uint64_t number) const { return prefix_ + std::to_string(number); }

  const char* prefix_;
  std::uint64_t count_;
  std::uint64_t drawn_ = 0;
  std::mt19937_64 random_{std::random_device{}()};
};

measurement put_many(const invocation& run, const store& target, key_source& keys,
                     std::size_t bytes, const load_shape& shape) {
  catch_interruptions();
  const std::string document = random_document(bytes);
  return closed_loop::run(run.cluster, shape, [&](closed_loop& loop, instant started) {
    target.write(keys.next(), {change_kind::put, document}, counted<written>(loop, started, bytes));
  });
}

result<> fill(const invocation& run, const load_options& load, key_source& keys,
              std::size_t bytes) {
  const load_shape shape = shape_of({.size = bytes, .count = load.keys}, usual_writes_in_flight);
  return completed(put_many(run, {run.cluster, load.store}, keys, bytes, shape));
}

measurement increment_many(const invocation& run, const store& target, const load_shape& shape) {
  catch_interruptions();
  const change one_more{change_kind::json_patch, increment_patch("/count", 1), true};
  return closed_loop::run(run.cluster, shape, [&](closed_loop& loop, instant started) {
    target.write("hot", one_more, counted<written>(loop, started, 0));
  });
}

}  // namespace

result<> bench_put(const invocation& run, const load_options& load) {
  key_source keys{"key-", load.keys};
  return report(run, "puts",
                put_many(run, {run.cluster, load.store}, keys, load.size,
                         shape_of(load, usual_writes_in_flight)));
}

result<> bench_get(const invocation& run, const load_options& load) {
  const store source{run.cluster, load.store};
  key_source keys{"key-", load.keys};
  const auto get_one = [&](closed_loop& loop, instant started) {
    source.get(keys.next(), counted<object>(loop, started, load.size));
  };
  return fill(run, load, keys, load.size).and_then([&] {
    return report(run, "gets",
                  closed_loop::run(run.cluster, shape_of(load, usual_reads_in_flight), get_one));
  });
}

result<> bench_transfer(const invocation& run, const load_options& load) {
  const transactor bank{run.cluster};
  key_source accounts{"account-", load.keys};
  const change debit{change_kind::json_patch, increment_patch("/balance", -1)};
  const change credit{change_kind::json_patch, increment_patch("/balance", 1)};
  return fill(run, load, accounts, 0).and_then([&] {
    const book_name name = parse_book(load.store).value();
    const auto transfer = [&](closed_loop& loop, instant started) {
      auto [from, to] = accounts.two();
      bank.run({{write_request{name.book, std::move(from), debit},
                 write_request{name.book, std::move(to), credit}}},
               counted<script_outcome>(loop, started, 0), name.color);
    };
    return report(
        run, "transfers",
        closed_loop::run(run.cluster, shape_of(load, 2 * usual_reads_in_flight), transfer));
  });
}

result<> bench_increment(const invocation& run, const load_options& load) {
  return report(
      run, "increments",
      increment_many(run, {run.cluster, load.store}, shape_of(load, usual_writes_in_flight)));
}

// With its views turned off, a store answers every read from the log alone.
result<> bench_cold(const invocation& run, const load_options& load) {
  std::string name = load.store;
  const store source{run.cluster,
                     name.insert(std::min(name.find('@'), name.size()), unique_name("-cold"))};
  const auto get_one = [&](closed_loop& loop, instant started) {
    source.get("hot", counted<object>(loop, started, 0));
  };
  return completed(increment_many(run, source, {usual_writes_in_flight, {}, load.writes}))
      .and_then([&] {
        std::this_thread::sleep_for(
            std::chrono::milliseconds{500});  // Snapshots are written lazily.
        return source.configure({.views = view_policy::none, .snapshot_every = 0});
      })
      .and_then([&](const store_info&) {
        const load_shape shape{1, {}, load.count.value_or(usual_cold_reads)};
        return report(run, "cold reads", closed_loop::run(run.cluster, shape, get_one));
      });
}

}  // namespace quipu::stores::cli
