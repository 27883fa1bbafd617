#include "actors/keeper/courier.hpp"

#include "actors/disk/stored_frame.hpp"
#include "messages/frames.hpp"

namespace quipu {
namespace {

constexpr duration answer_timeout = std::chrono::seconds{2};
/// What a request counts as against the rate, even if it brings nothing.
constexpr std::size_t least_request_bytes = 4_KiB;
/// Appends wait while this much is written.
constexpr std::size_t write_bytes = 1_MiB;

bool satisfies(const message& copy, const wanted_frame& wanted) {
  if (copy.is<wire::Cut>()) {
    return true;
  }
  const bool whole = copy.as<wire::Batch>().getForm() == wire::Batch::Form::WHOLE;
  return (whole || wanted.thinned_will_do) && is_complete(copy, wanted.batch);
}

}  // namespace

void courier::fetch(const std::vector<wanted_frame>& frames) {
  ensure(idle(), "a courier runs one errand at a time");
  wanted_.assign(frames.begin(), frames.end());
  misses_ = 0;
}

void courier::receive(const envelope& mail) {
  if (!request_ || mail.from.node != request_->source) {
    return;
  }
  if (mail.body.is<wire::Fetched>()) {
    request_->answered |= mail.body.as<wire::Fetched>().getId() == request_->id;
  } else if (mail.body.is<wire::Batch>() || mail.body.is<wire::Cut>()) {
    accept(mail.body);
  }
}

void courier::step(outbox& out) {
  if (request_ && (request_->answered || has_come(request_->sent + answer_timeout, out))) {
    conclude(out);
  }
  if (request_ || idle()) {
    return;
  }
  if (sources_.empty()) {
    wanted_.clear();
    out.wake_at(out.now);
  } else if (has_come(not_before_, out)) {
    ask(out);
  }
}

void courier::ask(outbox& out) {
  const frame_key first = wanted_.front().batch.key;
  std::uint32_t count = 1;
  while (count < wanted_.size() &&
         wanted_[count].batch.key == after(wanted_[count - 1].batch.key)) {
    ++count;
  }
  request_ = {ids_.next(out.now), sources_[turn_ % sources_.size()], out.now, count};
  draft<wire::Fetch> fetch;
  fetch->setId(request_->id);
  write(fetch->initLane(), first.lane);
  fetch->setFirst(first.number);
  fetch->setCount(count);
  out.send({request_->source, role_kind::reader}, fetch.done());
  out.wake_in(answer_timeout);
}

void courier::accept(const message& copy) {
  const frame_key key = key_of(copy);
  const frame_key first = wanted_.front().batch.key;
  const std::uint32_t index = key.number - first.number;
  request_->arrived_bytes += copy.size();
  if (key.lane == first.lane && index < request_->count && satisfies(copy, wanted_[index])) {
    request_->arrived[key] = stored_frame(copy);
  }
}

void courier::conclude(outbox& out) {
  const request done = *std::exchange(request_, std::nullopt);
  not_before_ = done.sent + time_for(least_request_bytes + done.arrived_bytes, bytes_per_second_);
  out.wake_at(out.now);
  if (!store(done.arrived)) {
    wanted_.clear();
    not_before_ = out.now + rest_after_failure;
    return;
  }
  if (done.arrived.contains(wanted_.front().batch.key)) {
    misses_ = 0;
  } else {
    try_next_source();
  }
  std::erase_if(wanted_, [&](const auto& each) { return done.arrived.contains(each.batch.key); });
}

void courier::try_next_source() {
  ++turn_;
  if (++misses_ >= sources_.size()) {
    wanted_.pop_front();
    misses_ = 0;
  }
}

result<> courier::store(const std::map<frame_key, frame>& arrived) {
  for (auto next = arrived.begin(); next != arrived.end();) {
    std::vector<frame> group;
    for (std::size_t bytes = 0; next != arrived.end() && bytes < write_bytes; ++next) {
      bytes += group.emplace_back(next->second).bytes.size();
    }
    if (auto stored = journal_.replace(group); !stored) {
      return stored;
    }
    copied_ += group.size();
    metrics_.frames_repaired.Increment(static_cast<double>(group.size()));
  }
  return {};
}

}  // namespace quipu
