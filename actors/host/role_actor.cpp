#include "actors/host/role_actor.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/io/broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/send.hpp>

#include "actors/host/failure.hpp"
#include "messages/steady_clock.hpp"

// Within a node, mail is never serialized. Between nodes it travels as a `parcel`.
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(quipu::envelope)

namespace quipu::hosting {
namespace {

/// Counting `idle` itself.
constexpr std::size_t idle_period = 64;

template <class Content>
caf::mailbox_element_ptr item_of(Content content) {
  return caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(content));
}

}  // namespace

role_actor::role_actor(event_loop& loop, owner& host, const address& self,
                       std::unique_ptr<role> behaviour)
    : loop_{loop},
      owner_{host},
      self_{self},
      timer_{loop.io()},
      role_{std::move(behaviour)},
      out_{.self = self} {}

void role_actor::start() {
  const auto self = shared_from_this();
  if (blocks(self_.kind)) {
    actor_ = loop_.system().spawn<caf::detached>(
        [self](caf::event_based_actor* actor) { return self->handlers(*actor); });
  } else {
    actor_ = loop_.system().middleman().spawn_broker(
        [self](caf::io::broker* actor) { return self->handlers(*actor); });
  }
  post(item_of(caf::open_atom_v));
}

void role_actor::enqueue(envelope mail) {
  post(item_of(std::move(mail)));
}

void role_actor::stop() {
  // A role that blocks is stopped only after it has crashed, and is gone by then.
  if (!blocks(self_.kind)) {
    role_.reset();
  }
  timer_.cancel();
  held_.clear();
  caf::anon_send_exit(std::exchange(actor_, nullptr), caf::exit_reason::user_shutdown);
}

void role_actor::post(caf::mailbox_element_ptr item) {
  ++depth_;
  if (!blocks(self_.kind)) {
    actor_->enqueue(std::move(item), &loop_);
    return;
  }
  if (held_.empty()) {
    loop_.after_round(chore::wake_thread, [self = shared_from_this()] { self->release_held(); });
  }
  held_.push_back(std::move(item));
}

void role_actor::release_held() {
  for (auto& item : held_) {
    actor_->enqueue(std::move(item), nullptr);
  }
  held_.clear();
}

void role_actor::apply(std::vector<effect::any>& effects) {
  for (effect::any& asked : effects) {
    if (const auto* wake = std::get_if<effect::wake_at>(&asked)) {
      set_timer(wake->time);
    } else {
      owner_.apply(std::move(asked));
    }
  }
  effects.clear();
}

void role_actor::set_timer(instant time) {
  constexpr auto never = std::chrono::floor<duration>(std::chrono::steady_clock::time_point::max());
  timer_.expires_at(std::clamp(time, instant{}, never));
  timer_.async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
    if (!cancelled && self->actor_) {
      self->post(item_of(caf::tick_atom_v));
    }
  });
}

caf::behavior role_actor::handlers(caf::scheduled_actor& actor) {
  // `take_step` catches the role's exceptions, so this sees only the host's own.
  actor.set_exception_handler(
      [](std::exception_ptr& thrown) -> caf::error { give_up(describe(thrown)); });
  return {[this](const envelope& mail) {
            const std::size_t behind = --depth_;
            take_step([&] { deliver(*role_, mail, behind, out_); });
            finish_item();
          },
          [this](caf::tick_atom) {
            --depth_;
            ring_alarm();
            finish_item();
          },
          // This one keeps the object alive for all three.
          [this, self = shared_from_this()](caf::open_atom) {
            --depth_;
            take_step([&] { role_->start(out_); });
            finish_item();
          }};
}

template <class Step>
void role_actor::take_step(const Step& step) {
  if (!role_) {
    return;
  }
  out_.now = steady_now();
  out_.wall_clock = std::chrono::floor<duration>(std::chrono::system_clock::now());
  try {
    step();
  } catch (...) {
    crash(describe(std::current_exception()));
    return;
  }
  ++steps_since_idle_;
  keep_earliest_alarm();
  if (!blocks(self_.kind)) {
    apply(out_.effects);
  } else if (!out_.effects.empty()) {
    loop_.post([self = shared_from_this(), effects = std::exchange(out_.effects, {})]() mutable {
      self->apply(effects);
    });
  }
}

void role_actor::ring_alarm() {
  // The tick may be from a timer that was replaced while the tick waited in the mailbox.
  if (alarm_ && *alarm_ <= steady_now()) {
    alarm_.reset();
    take_step([&] { role_->wake(out_); });
  }
}

void role_actor::finish_item() {
  if (steps_since_idle_ > 0 && (depth_ == 0 || steps_since_idle_ + 1 >= idle_period)) {
    take_step([&] { role_->idle(out_); });
    steps_since_idle_ = 0;
  }
}

/// Leaves only those `wake_at` effects that bring the alarm forward.
void role_actor::keep_earliest_alarm() {
  std::erase_if(out_.effects, [&](const effect::any& asked) {
    const auto* wake = std::get_if<effect::wake_at>(&asked);
    if (wake == nullptr) {
      return false;
    }
    const bool later = alarm_ && *alarm_ <= wake->time;
    if (!later) {
      alarm_ = wake->time;
    }
    return later;
  });
}

void role_actor::crash(std::string why) {
  out_.effects.clear();
  role_.reset();
  loop_.dispatch([self = shared_from_this(), why = std::move(why)] {
    self->owner_.crashed(self->self_, why);
  });
}

}  // namespace quipu::hosting
