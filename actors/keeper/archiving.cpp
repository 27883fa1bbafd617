#include "actors/keeper/archiving.hpp"

#include "actors/keeper/pacing.hpp"

namespace quipu {
namespace {

/// It asks for no wake: the keeper polls, and is told of each new segment.
constexpr duration archive_rest = std::chrono::milliseconds{100};
constexpr duration archive_warning_period = std::chrono::minutes{10};

}  // namespace

archiving::archiving(journal& frames, metrics& counters)
    : journal_{frames},
      bytes_{counters.gauge("archive_bytes", "Size of the segments in the archive")},
      segments_{counters.gauge("archive_segments", "Segments in the archive")},
      failures_{counters.counter("archive_failures_total", "Steps of archiving that failed")} {
  measure();
}

bool archiving::step(outbox& out) {
  if (!usage_ || out.now < resume_at_) {
    return false;
  }
  const auto worked = journal_.archive();
  if (!worked) {
    note_failure(worked.error(), out);
    return false;
  }
  const std::size_t before = usage_->segments;
  if (*worked) {
    measure();
    out.wake_at(out.now);
  } else {
    resume_at_ = out.now + archive_rest;
  }
  if (failure_ && (!*worked || usage_->segments > before)) {
    out.info("the archive works again");
    failure_.reset();
    wait_ = {};
  }
  return *worked;
}

boost::json::value archiving::inspect() const {
  if (!usage_) {
    return nullptr;
  }
  return boost::json::object{
      {"segments", usage_->segments},
      {"bytes", usage_->bytes},
      {"failure", failure_ ? boost::json::value(failure_->message) : nullptr}};
}

void archiving::note_failure(const error& why, outbox& out) {
  failures_.Increment();
  if (failure_ != why || out.now >= warn_at_) {
    out.warn("archiving has to wait: " + why.message);
    warn_at_ = out.now + archive_warning_period;
  }
  failure_ = why;
  wait_ = longer_wait(wait_);
  resume_at_ = out.now + wait_;
}

void archiving::measure() {
  usage_ = journal_.archived();
  bytes_.Set(usage_ ? static_cast<double>(usage_->bytes) : 0);
  segments_.Set(usage_ ? static_cast<double>(usage_->segments) : 0);
}

}  // namespace quipu
