#include "actors/gateway/gateway.hpp"

#include <set>

#include "messages/failure.hpp"
#include "messages/spelling.hpp"
#include "messages/validation.hpp"

namespace quipu {
namespace {

template <class Reader>
std::optional<error> obstacle_of(Reader stored) {
  return stored.hasObstacle() ? std::optional{error_from(stored.getObstacle())} : std::nullopt;
}

}  // namespace

void gateway::start(outbox& out) {
  while (!connections_.empty()) {
    end(address{connections_.begin()->first},
        error{error_code::unavailable, "the gateway restarted"}, out);
  }
}

void gateway::receive(const envelope& mail, outbox& out) {
  if (mail.from.kind != role_kind::connection) {
    mail.body.visit<wire::Routes>([&](auto routes) { on(routes, out); });
  } else if (mail.body.is<wire::Hangup>()) {
    end(mail.from, std::nullopt, out);
  } else if (auto served = serve(mail, out); !served) {
    end(mail.from, served.error(), out);
  }
}

result<> gateway::serve(const envelope& mail, outbox& out) try {
  const message& body = mail.body;
  const auto known = connections_.find(mail.from);
  if (known == connections_.end() || body.is<wire::Hello>()) {
    return greet(mail, out);
  }
  const route& way = known->second.way;
  if (body.is<wire::Submission>()) {
    return check(body.as<wire::Submission>()).and_then([&] {
      return forward(mail, way, way.writer, out);
    });
  }
  if (body.is<wire::Queries>()) {
    return check(body.as<wire::Queries>()).and_then([&] {
      return forward(mail, way, way.reader, out);
    });
  }
  if (body.is<wire::Credit>()) {
    body.as<wire::Credit>();
    return forward(mail, way, way.reader, out);
  }
  if (body.is<wire::Command>()) {
    body.as<wire::Command>().getName();
    body.as<wire::Command>().getArgument();
    out.forward(mail, out.local(role_kind::supervisor));
    return {};
  }
  return fail(error_code::invalid, "a client may not send a message of this type");
} catch (const kj::Exception& malformed) {
  return fail(error_code::invalid,
              std::string{"malformed message: "} + malformed.getDescription().cStr());
}

result<> gateway::greet(const envelope& hello, outbox& out) {
  if (!hello.body.is<wire::Hello>()) {
    // It may have been sent before a Reset arrived, or to the gateway that this one replaced.
    return fail(error_code::unavailable, "a connection must start with Hello");
  }
  const std::string color{view_of(hello.body.as<wire::Hello>().getColor())};
  return route_of(color).map([&](const route& way) {
    connections_[hello.from] = {color, way};
    draft<wire::Welcome> welcome;
    welcome->setCluster(raw(cluster_));
    welcome->setColor(way.reader == node_id{} ? 0 : raw(way.color));
    if (way.obstacle) {
      write(welcome->initObstacle(), *way.obstacle);
    }
    out.send(hello.from, welcome.done());
  });
}

auto gateway::route_of(const std::string& color) const -> result<route> {
  if (obstacle_) {
    return route{.obstacle = obstacle_};
  }
  const auto found = routes_.find(color);
  if (found == routes_.end()) {
    return fail(error_code::absent,
                "there is no color " + in_quotes(color) + ": declare it in cluster.toml");
  }
  return found->second;
}

result<> gateway::forward(const envelope& mail, const route& way, node_id engine, outbox& out) {
  if (engine == node_id{}) {
    return fail(error_code::unavailable, "no engine can be reached");
  }
  out.forward(mail, {engine, role_kind::engine, way.color});
  return {};
}

void gateway::on(wire::Routes::Reader routes, outbox& out) {
  cluster_ = cluster_id{routes.getCluster()};
  obstacle_ = obstacle_of(routes);
  routes_.clear();
  for (const auto each : routes.getColors()) {
    routes_[each.getName()] = {color_id{each.getColor()}, node_id{each.getReader()},
                               node_id{each.getWriter()}, each.getGeneration(), obstacle_of(each)};
  }
  for (auto each = connections_.begin(); each != connections_.end();) {
    const auto& [client, known] = *each++;
    if (const auto way = route_of(known.color); way != known.way) {
      const error moved{error_code::unavailable, "the cluster is reconfiguring"};
      end(address{client},
          way && way->obstacle && way->obstacle->code == moved.code ? *way->obstacle : moved, out);
    }
  }
}

void gateway::end(const address& client, const std::optional<error>& why, outbox& out) {
  if (why) {
    out.send(client, reset_for(*why));
  }
  if (const auto known = connections_.extract(client)) {
    const route& way = known.mapped().way;
    for (const node_id engine : std::set{way.reader, way.writer}) {
      std::ignore = forward({client, {}, draft<wire::Hangup>{}.done()}, way, engine, out);
    }
  }
}

boost::json::object gateway::inspect() const {
  return {{"connections", connections_.size()}, {"colors", routes_.size()}};
}

}  // namespace quipu
