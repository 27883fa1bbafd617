#include "clients/cpp/connection.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>

#include "messages/steady_clock.hpp"

namespace quipu {
namespace {

namespace asio = boost::asio;

/// A node is also not ready while it replaces a silent one, which may be the next on the list.
constexpr unsigned tolerated_refusals = 1;

void ask(session& of, call_of<entry, receipt>& asked) {
  of.append(std::move(asked.request), steady_now(), std::move(asked.done));
}

void ask(session& of, call_of<query, page>& asked) {
  of.read(std::move(asked.request), steady_now(), std::move(asked.done));
}

void ask(session& of, call_of<aux_request, aux_value>& asked) {
  of.aux(std::move(asked.request), steady_now(), std::move(asked.done));
}

void ask(session& of, call_of<book_query, book_list>& asked) {
  of.list(std::move(asked.request), steady_now(), std::move(asked.done));
}

void ask(session& of, const session_task& asked) {
  of.advance(steady_now());
  asked.run(&of);
}

void ask(session& of, call_of<operator_command, std::string>& asked) {
  of.command(std::move(asked.request.name), std::move(asked.request.argument), steady_now(),
             std::move(asked.done));
}

}  // namespace

connection::connection(asio::io_context& loop, std::span<const endpoint> nodes, std::string color,
                       duration timeout, std::function<void()> on_turn)
    : loop_{loop},
      nodes_{nodes},
      on_turn_{std::move(on_turn)},
      session_{std::move(color), timeout},
      resolver_{loop},
      dialed_{loop},
      pause_{loop},
      ticker_{loop},
      silence_{nodes.size() > 1} {}

template <class Handler>
auto connection::while_current(Handler handler) {
  return [this, attempt = attempt_, handler = std::move(handler)](const auto&... arguments) {
    if (attempt == attempt_) {
      handler(arguments...);
    }
  };
}

void connection::submit(client_call&& asked) {
  const auto* read = std::get_if<call_of<query, page>>(&asked.body);
  asked_urgently_ |= read == nullptr || read->request.wait == duration::zero();
  asked_of_log_ |= !std::holds_alternative<call_of<operator_command, std::string>>(asked.body);
  schedule_flush();
  std::visit([&](auto& body) { ask(session_, body); }, asked.body);
}

void connection::stop(const std::string& why) {
  hang_up(why);
  phase_ = phase::stopped;
  pause_.cancel();
  ticker_.cancel();
  session_.abandon(why);
}

std::optional<std::string> connection::unreachable() const {
  return ever_answered_ || socket_ ? std::nullopt : std::optional{last_failure_};
}

void connection::schedule_flush() {
  if (!std::exchange(flush_scheduled_, true)) {
    asio::post(loop_, [this] { flush(); });
  }
}

void connection::flush() {
  on_turn_();
  flush_scheduled_ = false;
  if (phase_ == phase::connected) {
    for (message& each : session_.take_output()) {
      socket_->send(std::move(each));
    }
  }
  if (!session_.busy()) {
    asked_urgently_ = asked_of_log_ = false;
    refusals_ = 0;
    return;
  }
  if (phase_ == phase::idle) {
    dial();
  }
  schedule_tick();
}

void connection::dial() {
  phase_ = phase::dialing;
  silence_.restart();
  const auto on_connected = while_current([this](auto failure, const auto& /*address*/) {
    failure ? leave(failure.message()) : greet();
  });
  const auto on_resolved = while_current([this, on_connected](auto failure, const auto& addresses) {
    failure ? leave(failure.message()) : asio::async_connect(dialed_, addresses, on_connected);
  });
  resolver_.async_resolve(nodes_[node_].host, nodes_[node_].port, on_resolved);
}

void connection::greet() {
  // A new socket has room for the preface, so this does not block.
  boost::system::error_code failure;
  asio::write(dialed_, asio::buffer(connection_preface), failure);
  if (failure) {
    leave(failure.message());
    return;
  }
  socket_ = frame_socket::start(
      std::move(dialed_), [this](const message& reply) { receive(reply); },
      [this](const error& why) {
        leave(why.code == error_code::unavailable ? why.message : "it is not a Quipu node");
      },
      std::nullopt);
  last_heard_ = socket_->last_heard();
  phase_ = phase::connected;
  session_.connected();
  schedule_flush();
}

void connection::receive(const message& reply) try {
  ever_answered_ = true;
  schedule_flush();
  session_.advance(steady_now());
  if (session_.receive(reply)) {
    return;
  }
  // A node ends its connections whenever a term ends, so it is left only if that keeps happening.
  if (session_.retry_delay() == duration::zero()) {
    hang_up(nodes_[node_].url + " ended the connection");
  } else {
    leave("it keeps ending the connection");
  }
} catch (const kj::Exception&) {
  leave("its answer is malformed");
}

void connection::leave(const std::string& why) {
  last_failure_ = "cannot reach " + nodes_[node_].url + ": " + why;
  node_ = (node_ + 1) % nodes_.size();
  hang_up(last_failure_);
}

void connection::hang_up(const std::string& why) {
  ++attempt_;
  refusals_ = 0;
  boost::system::error_code ignored;
  dialed_.close(ignored);
  if (socket_) {
    std::exchange(socket_, nullptr)->abort();
  }
  session_.disconnected(why);
  phase_ = phase::pausing;
  pause_.expires_after(session_.retry_delay());
  pause_.async_wait([this](auto /*cancelled*/) {
    if (phase_ == phase::pausing) {
      phase_ = phase::idle;
      schedule_flush();
    }
  });
}

void connection::schedule_tick() {
  if (phase_ == phase::stopped || std::exchange(ticking_, true)) {
    return;
  }
  ticker_.expires_after(silence_watch::tick_period);
  ticker_.async_wait([this](auto /*cancelled*/) {
    ticking_ = false;
    if (session_.busy() && (phase_ == phase::dialing || phase_ == phase::connected)) {
      watch_silence();
    }
    session_.expire(steady_now());
    schedule_flush();
  });
}

void connection::watch_silence() {
  if (refusals_ > tolerated_refusals && nodes_.size() > 1) {
    leave("it is cut off from the rest of the cluster");
    return;
  }
  if (socket_ && std::exchange(last_heard_, socket_->last_heard()) != socket_->last_heard()) {
    silence_.heard();
    return;
  }
  const auto verdict = silence_.tick(asked_urgently_ || session_.pending_bytes() > 0 || !socket_);
  if (verdict == silence_watch::verdict::probe && socket_) {
    probe();
  } else if (verdict == silence_watch::verdict::leave) {
    leave("it does not answer");
  }
}

// A node with no quorum still answers an operator's commands, so those are no reason to leave it.
void connection::probe() {
  session_.command("ready", "{}", steady_now(),
                   while_current([this](const result<std::string>& answer) {
                     asked_urgently_ &= !answer;
                     refusals_ = !answer && asked_of_log_ ? refusals_ + 1 : 0;
                   }));
}

}  // namespace quipu
