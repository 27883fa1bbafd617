#include "actors/flow/dispatch_reply.hpp"

#include "actors/flow/decider.hpp"
#include "messages/flow/codec.hpp"

namespace quipu::flow {
namespace {

/// Of events. With one more of the largest size, and every delivery's own fields, it fits a
/// message.
constexpr std::size_t reply_event_bytes = 2_MiB;

}  // namespace

void dispatch_reply::release() {
  if (--holds_ == 0) {
    reply_.deliveries.reserve(parcels.size());
    journal_.when_durable([self = shared_from_this()] { self->fill(); });
  }
}

// Most histories are in memory, and come back before `read_history` returns.
void dispatch_reply::fill() {
  filling_ = true;
  while (filled_ < parcels.size() && call_.is_open()) {
    const std::size_t asked = filled_;
    const auto& [source, told] = parcels[asked];
    if (!flow::holds(told.to, *source) || bytes_ >= reply_event_bytes) {
      add({});
    } else {
      runs_.read_history(source, told.from, reply_event_bytes - bytes_,
                         [self = shared_from_this()](result<std::vector<event>> events) {
                           self->add(std::move(events));
                           if (!self->filling_) {
                             self->fill();
                           }
                         });
    }
    if (filled_ == asked) {
      filling_ = false;
      return;
    }
  }
  reply_.colors = std::move(colors);
  call_.answer(encode(reply_));
}

void dispatch_reply::add(result<std::vector<event>> events) {
  auto& [source, told] = parcels[filled_++];
  if (!events) {
    return call_.answer(fail(events.error()));
  }
  told.over = !flow::holds(told.to, *source);
  if (told.over && told.task) {
    return;
  }
  if (!told.over) {
    told.events = std::move(*events);
    told.more = told.from + told.events.size() < source->history.size();
  }
  for (const event& each : told.events) {
    bytes_ += size_of(each);
  }
  reply_.deliveries.push_back(std::move(told));
}

}  // namespace quipu::flow
