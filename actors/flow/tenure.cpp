#include "actors/flow/tenure.hpp"

#include <fmt/format.h>

#include "actors/flow/records.hpp"
#include "messages/submission.hpp"

namespace quipu::flow {

tenure::tenure(service_context& context, const receipt& fenced)
    : context_{context}, fence_{fenced.seq}, written_{fenced.seq}, now_{fenced.time} {}

log_time tenure::now() {
  now_ = std::max(now_, context_.log_now());
  return now_;
}

std::string tenure::next_serial() {
  return fmt::format("{:016x}{:012x}", raw(fence_), ++serial_);
}

std::string tenure::random_key() {
  return fmt::format("{:016x}", context_.random());
}

result<> tenure::check_space() const {
  const std::optional<error>& obstacle = context_.routes().colors.at(context_.color()).obstacle;
  if (obstacle && obstacle->code == error_code::no_space) {
    return fail(*obstacle);
  }
  return {};
}

void tenure::append(entry sent, callback<receipt> done) {
  const std::size_t count = record_count(sent);
  sent.guards.push_back({runs_book, fence_tag, fence_});
  log().append(std::move(sent), context_.now(),
               guarded([this, count, done = std::move(done)](result<receipt> outcome) {
                 if (outcome) {
                   written_ = after(outcome->seq, count - 1);
                 } else if (outcome.error().code == error_code::outcome_unknown) {
                   return end(outcome.error());
                 }
                 done(std::move(outcome));
               }));
}

void tenure::read(std::string tag, std::optional<seqnum> from,
                  std::function<bool(const record&)> take, callback<void> done) {
  read_on({.book = runs_book,
           .tag = std::move(tag),
           .from = from,
           .to = written_,
           .limit = 1000,
           .consistency = log().position()},
          std::move(take), std::move(done));
}

void tenure::read_on(query range, std::function<bool(const record&)> take, callback<void> done) {
  auto on_page = [this, range, take = std::move(take),
                  done = std::move(done)](const result<page>& found) mutable {
    if (!found) {
      return done(fail(found.error()));
    }
    if (found->records.empty() || !std::ranges::all_of(found->records, std::ref(take)) ||
        found->next > range.to) {
      return done({});
    }
    range.from = found->next;
    read_on(std::move(range), std::move(take), std::move(done));
  };
  log().read(std::move(range), context_.now(), guarded(std::move(on_page)));
}

void tenure::end(const error& why) {
  if (!ending_) {
    ending_ = why;
  }
}

void tenure::after_pause(duration pause, std::function<void()> action) const {
  context_.at(context_.now() + pause, guarded(std::move(action)));
}

void alarm::set(instant time, std::function<void()> action) {
  clear();
  const tenure& owner = **owner_.lock();
  set_ = owner.context().at(time, owner.guarded(std::move(action)));
}

void alarm::clear() {
  if (const auto owner = owner_.lock(); owner && set_) {
    (*owner)->context().cancel(*set_);
  }
  set_.reset();
}

}  // namespace quipu::flow
