#include "clients/cpp/flow/run_context.hpp"

#include <charconv>

#include "clients/cpp/flow/execution.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

template <class Number>
Number number_in(std::string_view json) {
  Number value{};
  std::from_chars(json.begin(), json.end(), value);
  return value;
}

}  // namespace

std::string pending::get() const {
  owner_->wait_until([&] { return slot_->ended_as > 0; });
  if (!slot_->why.empty()) {
    throw terminal{slot_->why.message, slot_->why.code};
  }
  return slot_->value;
}

pending run_context::make(command opening, step_body body, const retry_policy& retry) const {
  opening.transaction = transaction_;
  return {*owner_, owner_->make(std::move(opening), std::move(body), retry)};
}

pending run_context::open(operation_kind kind, std::string name, std::string key,
                          std::string value) const {
  return make(
      {.kind = kind, .name = std::move(name), .key = std::move(key), .value = std::move(value)});
}

pending run_context::open_timed(operation_kind kind, std::string name,
                                std::optional<duration> span) const {
  return make({.kind = kind,
               .name = std::move(name),
               .duration = span ? format_duration(std::max(*span, duration::zero())) : ""});
}

const std::string& run_context::run_id() const {
  return owner_->attempt().run;
}

std::string run_context::step(std::string name, step_body body, const retry_policy& retry) const {
  return start_step(std::move(name), std::move(body), retry).get();
}

pending run_context::start_step(std::string name, step_body body, const retry_policy& retry) const {
  return make({.kind = operation_kind::step, .name = std::move(name)}, std::move(body), retry);
}

void run_context::undo(std::string name, std::function<void(step_info&)> body,
                       const retry_policy& retry) const {
  const step_body returning = [body = std::move(body)](step_info& step) {
    body(step);
    return "null";
  };
  owner_->add_compensation(
      [context = run_context{*owner_}, name = std::move(name), returning, retry] {
        context.make({.kind = operation_kind::undo, .name = name}, returning, retry).get();
      });
}

pending run_context::start_sleep(duration span) const {
  return open_timed(operation_kind::sleep, "", span);
}

std::string run_context::signal(std::string name, std::optional<duration> timeout) const {
  return start_signal(std::move(name), timeout).get();
}

pending run_context::start_signal(std::string name, std::optional<duration> timeout) const {
  return open_timed(operation_kind::signal, std::move(name), timeout);
}

std::size_t run_context::first_of(std::span<const pending> racing) const {
  if (racing.empty()) {
    throw terminal{"first_of needs at least one operation", "invalid"};
  }
  // One that has not ended wraps around to the highest place.
  const auto place = [](const pending& each) { return each.slot_->ended_as - 1; };
  const auto first = [&] { return std::ranges::min_element(racing, {}, place); };
  owner_->wait_until([&] { return first()->slot_->ended_as > 0; });
  return first() - racing.begin();
}

log_time run_context::now() const {
  return log_time{
      std::chrono::milliseconds{number_in<std::int64_t>(open(operation_kind::now).get())}};
}

double run_context::random() const {
  return number_in<double>(open(operation_kind::random).get());
}

std::string run_context::call(std::string flow, std::string input) const {
  return start_call(std::move(flow), std::move(input)).get();
}

pending run_context::start_call(std::string flow, std::string input) const {
  return open(operation_kind::call, std::move(flow), "", std::move(input));
}

// A child's id has no character that JSON escapes.
std::string run_context::send(std::string flow, std::string input) const {
  const std::string quoted =
      open(operation_kind::send, std::move(flow), "", std::move(input)).get();
  return quoted.substr(1, quoted.size() - 2);
}

bool run_context::lock(std::string name, std::optional<duration> timeout) const {
  return open_timed(operation_kind::lock, std::move(name), timeout).get() == "true";
}

void run_context::unlock(std::string name) const {
  open(operation_kind::unlock, std::move(name)).get();
}

std::string run_context::get(std::string store, std::string key) const {
  return open(operation_kind::get, std::move(store), std::move(key)).get();
}

void run_context::put(std::string store, std::string key, std::string document) const {
  open(operation_kind::put, std::move(store), std::move(key), std::move(document)).get();
}

std::string run_context::patch(std::string store, std::string key, std::string json_patch) const {
  return open(operation_kind::patch, std::move(store), std::move(key), std::move(json_patch)).get();
}

std::string run_context::merge(std::string store, std::string key, std::string merge_patch) const {
  return open(operation_kind::merge, std::move(store), std::move(key), std::move(merge_patch))
      .get();
}

void run_context::erase(std::string store, std::string key) const {
  open(operation_kind::erase, std::move(store), std::move(key)).get();
}

void run_context::push(std::string queue, std::string message) const {
  open(operation_kind::push, std::move(queue), "", std::move(message)).get();
}

void run_context::ack(std::string queue, std::string receipt) const {
  open(operation_kind::ack, std::move(queue), std::move(receipt)).get();
}

std::string run_context::transaction(
    const std::function<std::string(const run_context&)>& body) const {
  for (std::uint32_t round = 1;; ++round) {
    const pending begun = make({.kind = operation_kind::begin, .try_number = round});
    begun.get();
    run_context inside{*owner_};
    inside.transaction_ = begun.slot_->opening.position;
    std::string value;
    try {
      value = body(inside);
    } catch (const terminal&) {
      if (inside.open(operation_kind::abort).get() == "true") {
        continue;
      }
      throw;
    }
    try {
      inside.open(operation_kind::commit).get();
      return value;
    } catch (const terminal& why) {
      if (why.code() != "conflict") {
        throw;
      }
    }
  }
}

}  // namespace quipu::flow
