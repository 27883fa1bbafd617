#include "messages/relay/sender.hpp"

#include <fmt/format.h>

#include "messages/failure.hpp"
#include "messages/relay/records.hpp"
#include "messages/relay/relay.capnp.h"
#include "messages/relay/turns.hpp"
#include "messages/spelling.hpp"

namespace quipu::relay {
namespace {

/// How long a relay may hold a call, for its routes to catch up or for a part to arrive.
constexpr duration call_wait = std::chrono::milliseconds{500};
/// Added to each append's size, so that a full backlog is still fewer calls than a session takes.
constexpr std::size_t append_weight = 2 * session::backlog_bytes / limits::open_queries;

std::vector<std::string> colors_of(const split_append& append) {
  std::vector<std::string> colors;
  colors.reserve(append.parts.size());
  for (const part& each : append.parts) {
    colors.push_back(each.color);
  }
  return colors;
}

}  // namespace

struct sender::state {
  session_source sessions;
  duration timeout;
  turns order;
  std::size_t pending_bytes = 0;
};

/// One append: it asks for the way, is logged in the broker, and is awaited in each target.
class sender::journey : public std::enable_shared_from_this<journey> {
public:
  journey(std::shared_ptr<state> writer, split_append append, callback<receipt> done)
      : writer_{std::move(writer)},
        append_{std::move(append)},
        done_{std::move(done)},
        turn_{writer_->order.join(colors_of(append_))} {
    writer_->pending_bytes += append_.bytes + append_weight;
  }

  void plan() {
    call(append_.parts.front().color, plan_request(),
         [self = shared_from_this()](const result<library_reply>& reply) { self->on_plan(reply); });
  }

private:
  /// Runs `ask` with the color's session, unless there is none or the append's time is up.
  template <class Reply, class Ask>
  void use(const std::string& color, callback<Reply> done, Ask ask) {
    writer_->sessions(color, [&](result<session*> log) {
      if (!log) {
        done(fail(std::move(log.error())));
        return;
      }
      const instant now = (*log)->now();
      deadline_ = std::min(deadline_, now + writer_->timeout);
      if (now > deadline_) {
        done(fail(error_code::unavailable,
                  fmt::format("the append did not reach the color {} within {}", in_quotes(color),
                              format_duration(writer_->timeout))));
      } else {
        ask(**log, std::move(done));
      }
    });
  }

  void call(const std::string& color, message request, callback<library_reply> done) {
    use(color, std::move(done), [&](session& log, callback<library_reply> answered) {
      log.call({library::relay, std::move(request), stale{}, call_wait}, log.now(),
               std::move(answered));
    });
  }

  message plan_request() const {
    draft<wire::relay::Plan> request{append_.idempotency_key.size() + append_.parts.size() * 32};
    auto colors = request->initColors(append_.parts.size());
    for (capnp::uint index = 0; index < colors.size(); ++index) {
      colors.set(index, as_text(append_.parts[index].color));
    }
    if (!append_.idempotency_key.empty()) {
      request->setKey(as_text(append_.idempotency_key));
      request->setFingerprint(fingerprint_of(append_));
    }
    request->setShunned(raw(way_.broker));
    request->setVoidChoice(raw(void_choice_));
    return request.done();
  }

  void on_plan(const result<library_reply>& reply) {
    auto way = reply ? itinerary_in(reply->body.bytes().view()) : std::nullopt;
    if (!way || way->targets.size() != append_.parts.size()) {
      give_up(reply ? error{error_code::unavailable, "the relay's answer is malformed"}
                    : reply.error());
      return;
    }
    way_ = std::move(*way);
    writer_->order.await_turn(turn_, way_.broker, [self = shared_from_this()] {
      self->way_.relayed != no_seqnum ? self->await_parts(self->way_.relayed) : self->send();
    });
  }

  void send() {
    use<receipt>(
        way_.broker_name,
        [self = shared_from_this()](const result<receipt>& logged) { self->on_logged(logged); },
        [&](session& log, callback<receipt> done) {
          log.append(brokered(append_, way_), log.now(), std::move(done));
        });
  }

  void on_logged(const result<receipt>& logged) {
    if (logged && is_from(logged->ticket, way_.cluster, way_.broker)) {
      await_parts(logged->seq);
      return;
    }
    const bool fenced = !logged && logged.error().code == error_code::condition_failed;
    if (fenced || logged || logged.error().code == error_code::absent) {
      // The broker is closing or gone, and has taken nothing.
      void_choice_ = fenced ? way_.choice : void_choice_;
      writer_->order.step_back(turn_);
      plan();
    } else {
      give_up(logged.error());
    }
  }

  void await_parts(seqnum first) {
    awaited_ = append_.parts.size();
    landed_.seqs.resize(append_.records);
    for (std::size_t index = 0; index < append_.parts.size(); ++index) {
      append_.parts[index].records = {};
      await_part(index, std::exchange(first, after(first, append_.parts[index].places.size())));
    }
  }

  void await_part(std::size_t index, seqnum id) {
    draft<wire::relay::Await> request;
    request->setBroker(raw(way_.broker));
    request->setTarget(raw(way_.targets[index]));
    request->setPart(raw(id));
    call(append_.parts[index].color, request.done(),
         [self = shared_from_this(), index, id](const result<library_reply>& reply) {
           if (reply && reply->body.as<wire::relay::Landing>().getSeq() == 0) {
             self->await_part(index, id);
           } else {
             self->on_landing(self->append_.parts[index], reply);
           }
         });
  }

  void on_landing(const part& awaited, const result<library_reply>& reply) {
    if (reply) {
      const auto landing = reply->body.as<wire::relay::Landing>();
      for (std::size_t index = 0; index < awaited.places.size(); ++index) {
        landed_.seqs[awaited.places[index]] = after(seqnum{landing.getSeq()}, index);
      }
      landed_.time = std::max(landed_.time, log_time_at(landing.getTime()));
      std::ignore = landed_.ticket.join(reply->ticket);
    } else if (!failure_) {
      failure_ = unknown_after(reply.error());
    }
    writer_->order.leave(turn_, awaited.color);
    if (--awaited_ == 0) {
      landed_.seq = landed_.seqs.front();
      finish(failure_ ? fail(*failure_) : result<receipt>{std::move(landed_)});
    }
  }

  void give_up(const error& why) {
    for (const part& each : append_.parts) {
      writer_->order.leave(turn_, each.color);
    }
    finish(fail(why));
  }

  void finish(result<receipt> outcome) {
    writer_->pending_bytes -= append_.bytes + append_weight;
    done_(std::move(outcome));
  }

  std::shared_ptr<state> writer_;
  split_append append_;
  callback<receipt> done_;
  turns::number turn_;
  instant deadline_ = instant::max();
  itinerary way_;
  seqnum void_choice_{};
  std::size_t awaited_ = 0;
  receipt landed_;
  std::optional<error> failure_;
};

sender::sender(session_source sessions, duration timeout)
    : state_{std::make_shared<state>(std::move(sessions), timeout)} {}

void sender::append(entry request, callback<receipt> done) {
  auto append = split(std::move(request));
  if (!append) {
    done(fail(std::move(append.error())));
  } else if (state_->pending_bytes > session::backlog_bytes) {
    done(fail(error_code::overloaded, "too many appends are waiting: slow down, and try again"));
  } else {
    std::make_shared<journey>(state_, std::move(*append), std::move(done))->plan();
  }
}

std::size_t sender::pending_bytes() const {
  return state_->pending_bytes;
}

}  // namespace quipu::relay
