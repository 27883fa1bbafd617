#include "actors/host/peer_link.hpp"

#include <set>

#include <caf/actor_system.hpp>
#include <caf/io/middleman.hpp>
#include <caf/send.hpp>
#include <spdlog/spdlog.h>

#include "actors/host/failure.hpp"
#include "actors/host/notice.hpp"

namespace quipu::hosting {
namespace {

constexpr std::size_t window_bytes = 8_MiB;
constexpr std::size_t max_backlog_bytes = 64_MiB;
/// Credit goes back in lumps of this size. It is less than the window, so a sender never starves.
constexpr std::size_t credit_bytes = 1_MiB;
constexpr std::chrono::milliseconds heard_period{50};
/// BASP files a published actor under a port, and reads it back before it handles anything else.
constexpr std::uint16_t nominal_port = 1;

}  // namespace

caf::actor basp_broker_of(caf::actor_system& system) {
  return system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
}

peer_link::peer_link(event_loop& loop, node_id self, const receiver& deliver,
                     std::function<void()> ended)
    : loop_{loop},
      basp_{basp_broker_of(loop.system())},
      self_{self},
      deliver_{deliver},
      ended_{std::move(ended)},
      handshake_timer_{loop.io()} {}

void peer_link::open(greeted connection) {
  const auto self = shared_from_this();
  peer_ = connection.peer;
  peer_name_ = connection.peer_name;
  near_end_ = loop_.system().middleman().spawn_broker(
      [self, dialed = connection.dialed](caf::io::broker* actor) {
        self->shake_hands(*actor, dialed);
        return self->handlers(*actor);
      });
  // The news goes through the mailbox, so that it follows all that the socket delivered.
  scribe_ = caf::make_counted<socket_scribe>(
      loop_, std::move(connection.socket),
      [actor = near_end_] { caf::anon_send(actor, caf::close_atom_v); });
  handshake_timer_.expires_after(handshake_timeout);
  handshake_timer_.async_wait([self](boost::system::error_code cancelled) {
    if (!cancelled && !self->far_end_) {
      self->close();
    }
  });
}

/// BASP gives the dialer the other end's handle. The other end takes the dialer's from its `ok`.
void peer_link::shake_hands(caf::io::broker& actor, bool dialed) {
  caf::io::scribe_ptr scribe{scribe_.get()};
  if (!dialed) {
    actor.send(basp_, caf::publish_atom_v, std::move(scribe), nominal_port,
               caf::strong_actor_ptr{actor.ctrl()}, std::set<std::string>{});
    return;
  }
  actor.request(basp_, caf::infinite, caf::connect_atom_v, std::move(scribe), nominal_port)
      .then(
          [this](const caf::node_id&, const caf::strong_actor_ptr& far_end,
                 const std::set<std::string>&) {
            if (come_up(far_end)) {
              loop_.system().registry().put(near_end_.id(), near_end_);
              dispatch(caf::make_message(caf::ok_atom_v), near_end_);
            }
          },
          [this](const caf::error&) { close(); });
}

caf::behavior peer_link::handlers(caf::io::broker& actor) {
  actor.set_default_handler(caf::drop);
  actor.set_error_handler([this](caf::error&) { close(); });
  actor.set_exception_handler([self = shared_from_this()](std::exception_ptr& thrown) {
    self->break_off(describe(thrown));
    return caf::make_error(caf::sec::runtime_error);
  });
  return {[this](parcel& mail) { receive(std::move(mail)); },
          [this](std::uint64_t credit) {
            in_flight_bytes_ -= std::min(credit, in_flight_bytes_);
            send_backlog();
          },
          [this, &actor](caf::ok_atom) { come_up(actor.current_sender()); },
          [this](caf::close_atom) { close(); }};
}

bool peer_link::come_up(const caf::strong_actor_ptr& far_end) {
  if (!ended_ || far_end_ || !far_end) {
    return false;
  }
  far_end_ = far_end;
  handshake_timer_.cancel();
  report<wire::LinkUp>();
  return true;
}

void peer_link::close() {
  if (!ended_) {
    return;
  }
  scribe_->close();
  handshake_timer_.cancel();
  backlog_.clear();
  if (std::exchange(far_end_, nullptr)) {
    report<wire::LinkDown>();
  }
  caf::anon_send_exit(std::exchange(near_end_, nullptr), caf::exit_reason::user_shutdown);
  std::exchange(ended_, nullptr)();
}

void peer_link::break_off(std::string_view why) {
  spdlog::warn("breaking the link to node {}: {}", peer_name_, why);
  close();
}

void peer_link::receive(parcel mail) {
  if (!far_end_) {
    return;
  }
  ensure(mail.to.node == self_, "a link carries only this node's mail");
  owed_bytes_ += mail.cost();
  if (owed_bytes_ >= credit_bytes) {
    dispatch(caf::make_message(std::exchange(owed_bytes_, 0)));
  }
  const auto now = std::chrono::steady_clock::now();
  if (mail.to.kind != role_kind::supervisor && now - last_heard_ >= heard_period) {
    last_heard_ = now;
    report<wire::Heard>();
  }
  deliver_({mail.from, mail.to, message{mail.type, std::move(mail.bytes)}});
}

void peer_link::send(const envelope& mail) {
  if (!far_end_) {
    return;
  }
  parcel wrapped{mail.from, mail.to, mail.body.type(), mail.body.bytes()};
  // This depends on the two addresses alone, so mail between any two actors keeps its order.
  const bool urgent =
      mail.from.kind == role_kind::supervisor || mail.to.kind == role_kind::supervisor;
  if (in_flight_bytes_ + backlog_bytes_ + wrapped.cost() > window_bytes + max_backlog_bytes) {
    break_off("it has fallen too far behind in reading");
  } else if (urgent || (backlog_.empty() && in_flight_bytes_ < window_bytes)) {
    transmit(std::move(wrapped));
  } else {
    backlog_bytes_ += wrapped.cost();
    backlog_.push_back(std::move(wrapped));
  }
}

void peer_link::send_backlog() {
  while (!backlog_.empty() && in_flight_bytes_ < window_bytes) {
    backlog_bytes_ -= backlog_.front().cost();
    transmit(std::move(backlog_.front()));
    backlog_.pop_front();
  }
}

void peer_link::transmit(parcel mail) {
  in_flight_bytes_ += mail.cost();
  dispatch(caf::make_message(std::move(mail)));
}

/// What sending to the far end's proxy would do, but without a turn in the BASP broker's mailbox.
void peer_link::dispatch(const caf::message& content, const caf::actor& sender) {
  auto& basp =
      static_cast<caf::io::basp_broker*>(caf::actor_cast<caf::abstract_actor*>(basp_))->instance;
  basp.dispatch(&loop_, caf::actor_cast<caf::strong_actor_ptr>(sender), {}, far_end_->node(),
                far_end_->id(), 0, caf::make_message_id(), content);
}

template <class Notice>
void peer_link::report() {
  draft<Notice> news;
  news->setNode(raw(peer_));
  deliver_(notice(self_, news.done()));
}

}  // namespace quipu::hosting
