#include "actors/keeper/upkeep.hpp"

#include <fmt/format.h>

#include "actors/disk/disk_health.hpp"
#include "actors/keeper/pacing.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;

constexpr int scrub_steps_per_second = 4;
constexpr std::size_t most_scrub_step_bytes = 4_MiB;
/// Spread, so that nodes that started together do not scrub together.
constexpr duration least_scrub_period = 50min;
constexpr duration scrub_period_spread = 20min;
constexpr duration measure_period = 1s;

}  // namespace

void upkeep::step(outbox& out) {
  if (has_come(maintain_at_, out)) {
    maintain(out);
  }
  if (scrub_bytes_per_second_ > 0 && has_come(scrub_at_, out)) {
    scrub(out);
  }
  if (!measured_ && has_come(measure_at_, out)) {
    measure(out);
  }
  count_new_damage(journal_, metrics_);
}

void upkeep::maintain(outbox& out) {
  const auto worked = journal_.maintain();
  if (!worked) {
    if (!failure_) {
      out.warn("the journal's maintenance has to wait: " + worked.error().message);
    }
    failure_ = worked.error();
    maintain_at_ = out.now + rest_after_failure;
    out.wake_at(maintain_at_);
  } else if (*worked) {
    measured_ = false;
    out.wake_at(out.now);
  } else {
    failure_.reset();
  }
}

void upkeep::scrub(outbox& out) {
  const auto progress = journal_.scrub(
      std::min(scrub_bytes_per_second_ / scrub_steps_per_second, most_scrub_step_bytes));
  if (!progress) {
    scrub_at_ = out.now + rest_after_failure;
  } else if (progress->finished) {
    ++scrub_passes_;
    scrub_at_ = out.now + least_scrub_period + duration{random_() % scrub_period_spread.count()};
  } else {
    scrub_at_ = out.now + time_for(progress->bytes, scrub_bytes_per_second_);
  }
  out.wake_at(scrub_at_);
}

void upkeep::measure(outbox& out) {
  if (const auto bytes = journal_.usage()) {
    metrics_.journal_bytes.Set(static_cast<double>(*bytes));
  }
  if (const auto space = journal_.space()) {
    metrics_.disk_free_bytes.Set(static_cast<double>(space->free_bytes));
  }
  if (const auto lost = journal_.lost_segments(); std::exchange(lost_segments_, lost) < lost) {
    out.warn(
        fmt::format("{} segment files are missing or cut short, so their frames are fetched from "
                    "other nodes; if they were moved, put them back and restart",
                    lost));
  }
  measured_ = true;
  measure_at_ = out.now + measure_period;
}

}  // namespace quipu
