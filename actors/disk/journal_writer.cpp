#include "actors/disk/journal_writer.hpp"

#include <fmt/format.h>

#include "actors/disk/disk_health.hpp"
#include "actors/disk/stored_frame.hpp"
#include "messages/frames.hpp"

namespace quipu {
namespace {

constexpr duration first_reopen_delay = std::chrono::milliseconds{50};
constexpr duration longest_reopen_delay = std::chrono::seconds{2};
/// A journal that has worked for this long has its next failure treated as its first.
constexpr duration calm_period = std::chrono::seconds{10};

}  // namespace

journal_writer::journal_writer(std::shared_ptr<journal> frames, metrics& counters)
    : journal_{std::move(frames)}, metrics_{counters} {}

void journal_writer::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Probe>()) {
    // The keeper writes too, and so may have been the one to fail.
    if (const auto failure = journal_->status().failure; failure && !failure_) {
      give_up(*failure, out);
    }
    out.send(mail.from, health());
  } else if (!failure_ && (mail.body.is<wire::Batch>() || mail.body.is<wire::Cut>())) {
    waiting_.push_back(stored_frame(mail.body));
    senders_.emplace_back(mail.from);
    if (const auto cut =
            mail.body.is<wire::Batch>() ? cut_of(mail.body.as<wire::Batch>()) : std::nullopt) {
      waiting_.push_back(stored_frame(*cut));
      senders_.emplace_back();
    }
  }
}

void journal_writer::idle(outbox& out) {
  if (waiting_.empty()) {
    return;
  }
  if (const auto appended = journal_->append(waiting_); !appended) {
    give_up(appended.error(), out);
    return;
  }
  acknowledge(out);
  if (const auto segment = journal_->status().segment; segment != segment_) {
    segment_ = segment;
    // Any mail sets the keeper to work, and a fast writer could fill the reserve between probes.
    const message news = health();
    out.send(out.local(role_kind::keeper), news);
    if (news.as<wire::DiskHealth>().getHealth() != wire::Health::GOOD) {
      out.send(out.local(role_kind::supervisor), news);
    }
  }
}

void journal_writer::wake(outbox& out) {
  if (!failure_) {
    return;
  }
  if (const auto reopened = journal_->reopen(); !reopened) {
    failure_ = reopened.error();
    reopen_later(out);
    return;
  }
  failure_.reset();
  reopened_at_ = out.now;
  out.info("the journal is open again");
  out.send(out.local(role_kind::supervisor), health());
}

boost::json::object journal_writer::inspect() const {
  const auto status = journal_->status();
  return {{"syncs", syncs_},
          {"frames", frames_},
          {"segment", status.segment},
          {"opening", status.opening},
          {"failure", failure_ ? boost::json::value(failure_->message) : nullptr}};
}

void journal_writer::acknowledge(outbox& out) {
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < waiting_.size(); ++index) {
    if (const auto& sender = senders_[index]) {
      draft<wire::Synced> synced{0};
      write(synced->initLane(), waiting_[index].key.lane);
      synced->setNumber(waiting_[index].key.number);
      out.send(*sender, synced.done());
    }
    bytes += waiting_[index].bytes.size();
  }
  syncs_ += 1;
  frames_ += waiting_.size();
  metrics_.journal_syncs.Increment();
  metrics_.journal_written_bytes.Increment(static_cast<double>(bytes));
  waiting_.clear();
  senders_.clear();
}

void journal_writer::give_up(const error& why, outbox& out) {
  failure_ = why;
  waiting_.clear();
  senders_.clear();
  out.warn("the journal has stopped: " + why.message);
  out.send(out.local(role_kind::supervisor), health());
  if (out.now - reopened_at_ > calm_period) {
    reopen_delay_ = {};
  }
  reopen_later(out);
}

void journal_writer::reopen_later(outbox& out) {
  reopen_delay_ = std::clamp(2 * reopen_delay_, first_reopen_delay, longest_reopen_delay);
  out.wake_in(reopen_delay_);
}

message journal_writer::health() {
  const std::uint32_t opening = journal_->status().opening;
  const auto space = failure_ ? fail(*failure_) : journal_->space();
  if (!space) {
    return disk_health(wire::Health::FAILED, space.error().message, opening);
  }
  metrics_.disk_free_bytes.Set(static_cast<double>(space->free_bytes));
  if (space->low) {
    const auto why = fmt::format("the disk has only {} MiB free", space->free_bytes / 1_MiB);
    return disk_health(wire::Health::LOW, why, opening);
  }
  return disk_health(wire::Health::GOOD, "", opening);
}

}  // namespace quipu
