#include "clients/cli/checked_workload.hpp"

#include "clients/cli/requests.hpp"
#include "clients/cli/waiting.hpp"

namespace quipu {
namespace {

constexpr std::size_t appends_in_flight = 8;
/// Enough round trips to show that the log runs steadily again.
constexpr std::uint64_t progress_appends = 25 * appends_in_flight;

}  // namespace

checked_workload::checked_workload(client& cluster, std::string book)
    : cluster_{cluster}, book_{std::move(book)} {
  const std::lock_guard lock{mutex_};
  for (std::size_t count = 0; count < appends_in_flight; ++count) {
    append();
  }
}

result<> checked_workload::await_progress() {
  std::optional<std::uint64_t> goal;
  // The client's own timeout ends this wait, as a fault, long before the hour does.
  return wait_until("appends to go on", std::chrono::hours{1}, [&]() -> result<bool> {
    const std::lock_guard lock{mutex_};
    if (const auto& fault = ledger_.first_fault()) {
      return fail(error_code::unavailable, *fault);
    }
    goal = goal.value_or(sent_ + progress_appends);
    return ledger_.appends() >= *goal;
  });
}

duration checked_workload::take_pause() {
  const std::lock_guard lock{mutex_};
  return std::exchange(pause_, {});
}

result<> checked_workload::verify(logbooks& reader) {
  stop();
  return for_each_record(reader, {book_}, no_limit,
                         [&](const record& found) { ledger_.read_back(found); })
      .and_then([&] { return ledger_.verdict(); });
}

void checked_workload::append() {
  const std::uint64_t number = sent_++;
  ++open_;
  cluster_.append(book_, ledger::data_of(number), {},
                  [this, number](const result<receipt>& outcome) { on_appended(number, outcome); });
}

void checked_workload::on_appended(std::uint64_t number, const result<receipt>& outcome) {
  const std::lock_guard lock{mutex_};
  if (outcome) {
    const instant now = steady_now();
    pause_ = std::max(pause_, now - std::exchange(acknowledged_at_, now).value_or(now));
    ledger_.acknowledged(number, outcome->seq);
  } else {
    ledger_.fault("an append failed: " + outcome.error().message);
  }
  if (!stopping_ && !ledger_.first_fault()) {
    append();
    read_tail(ledger_.last());
  }
  if (--open_ == 0) {
    went_idle_.notify_all();
  }
}

void checked_workload::read_tail(seqnum floor) {
  if (std::exchange(reading_, true)) {
    return;
  }
  ++open_;
  cluster_.check_tail(book_, {}, [this, floor](const result<record>& tail) {
    const std::lock_guard lock{mutex_};
    if (tail) {
      ledger_.saw_tail(floor, tail->seq);
    } else {
      ledger_.fault("a latest read failed: " + tail.error().message);
    }
    reading_ = false;
    if (--open_ == 0) {
      went_idle_.notify_all();
    }
  });
}

void checked_workload::stop() {
  std::unique_lock lock{mutex_};
  stopping_ = true;
  went_idle_.wait(lock, [&] { return open_ == 0; });
}

}  // namespace quipu
