#include "tests/simulation/world/actor.hpp"

#include "tests/simulation/world/world.hpp"

namespace quipu::simulation {
namespace {

/// Counting `idle` itself.
constexpr std::size_t idle_period = 64;

}  // namespace

actor::actor(world& around, node& host, const address& self, std::unique_ptr<role> behaviour)
    : world_{around}, host_{host}, role_{std::move(behaviour)}, out_{.self = self} {}

void actor::stop() {
  role_.reset();
  mailbox_.clear();
}

void actor::post(item next) {
  mailbox_.push_back(std::move(next));
  if (mailbox_.size() > world::most_queued) {
    throw violation{promise::bounded,
                    "the mailbox of " + world_.path_of(out_.self) + " keeps growing"};
  }
  nudge();
}

void actor::nudge() {
  if (has_turn_ || !role_ || (mailbox_.empty() && waits_for_ == wait::none)) {
    return;
  }
  has_turn_ = true;
  const duration delay =
      waits_for_ == wait::none ? world_.step_delay() : host_.disk_delay(waits_for_ == wait::write);
  world_.events.in(delay, [self = shared_from_this()] { self->take_turn(); });
}

void actor::take_turn() {
  has_turn_ = false;
  if (!role_ || host_.paused() ||
      (waits_for_ != wait::none && host_.hangs(waits_for_ == wait::write))) {
    return;
  }
  waits_for_ = wait::none;
  apply_effects();
  if (!idle_is_due() && !mailbox_.empty()) {
    const item next = std::move(mailbox_.front());
    mailbox_.pop_front();
    take(next);
  }
  if (role_ && waits_for_ == wait::none && idle_is_due()) {
    take_step([&] { role_->idle(out_); });
    steps_since_idle_ = 0;
  }
  nudge();
}

void actor::take(const item& next) {
  if (const auto* mail = std::get_if<envelope>(&next)) {
    world_.note_delivery(*mail);
    take_step([&] { deliver(*role_, *mail, mailbox_.size(), out_); }, mail->body.is<wire::Crash>());
  } else if (std::holds_alternative<start_up>(next)) {
    take_step([&] { role_->start(out_); });
  } else if (alarm_ && *alarm_ <= host_.steady_clock()) {
    alarm_.reset();
    take_step([&] { role_->wake(out_); });
  }
}

template <class Step>
void actor::take_step(const Step& step, bool told_to_crash) {
  out_.now = host_.steady_clock();
  out_.wall_clock = host_.wall_clock();
  const std::uint64_t changes = host_.storage.changes();
  std::optional<std::string> thrown;
  try {
    step();
  } catch (const std::exception& why) {
    thrown = why.what();
  } catch (const kj::Exception& why) {
    thrown = why.getDescription().cStr();
  }
  ++steps_since_idle_;
  if (host_.storage.blown()) {
    host_.on_fuse_blown();
  } else if (thrown) {
    demand(told_to_crash, promise::no_crash, "{} crashed: {}", world_.path_of(out_.self), *thrown);
    host_.on_crash(out_.self, *thrown);
  } else if (host_.storage.changes() != changes) {
    demand(blocks(out_.self.kind), promise::bounded, "a role that may not block used the disk");
    waits_for_ = wait::write;
  } else if (blocks(out_.self.kind) && !out_.effects.empty()) {
    waits_for_ = wait::read;
  } else {
    apply_effects();
  }
}

void actor::apply_effects() {
  for (effect::any& asked : out_.effects) {
    if (!role_) {
      break;
    }
    if (const auto* wake = std::get_if<effect::wake_at>(&asked)) {
      set_alarm(wake->time);
    } else {
      host_.apply(std::move(asked));
    }
  }
  out_.effects.clear();
}

void actor::set_alarm(instant time) {
  if (alarm_ && *alarm_ <= time) {
    return;
  }
  alarm_ = time;
  const duration delay = std::min<duration>(std::max(time, out_.now) - host_.steady_clock(), 24h);
  world_.events.in(delay, [self = shared_from_this(), time] {
    if (self->role_ && self->alarm_ == time) {
      self->post(tick{});
    }
  });
}

bool actor::idle_is_due() const {
  return steps_since_idle_ > 0 && (mailbox_.empty() || steps_since_idle_ + 1 >= idle_period);
}

}  // namespace quipu::simulation
