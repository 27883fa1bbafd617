#include "actors/gateway/gateway.hpp"

#include "messages/failure.hpp"
#include "messages/library.capnp.h"
#include "messages/spelling.hpp"
#include "messages/submission.hpp"
#include "messages/validation.hpp"

namespace quipu {
namespace {

result<> to_engine(const envelope& mail, const color_route& way, node_id engine, outbox& out) {
  if (engine == node_id{}) {
    return fail(error_code::unavailable, "no engine can be reached");
  }
  out.forward(mail, {engine, role_kind::engine, way.color});
  return {};
}

result<> to_library(const envelope& mail, gateway::connection& client, library which, outbox& out) {
  if (raw(which) >= libraries.size()) {
    return fail(error_code::invalid, "there is no such library");
  }
  const node_id node = needs_steward(which) ? client.way.steward : client.way.reader;
  if (node == node_id{}) {
    return fail(client.way.obstacle.value_or(
        error{error_code::unavailable, "the color's steward cannot be reached"}));
  }
  client.called.insert(which);
  out.forward(mail, {node, actor_of(which), client.way.color});
  return {};
}

/// A library's client half appends to its books. Only its actor reads, trims or deletes them.
result<> keep_out_of_libraries(const envelope& mail) {
  bool trespasses = false;
  mail.body.visit<wire::Submission>([&](auto submission) {
    for (const auto entry : submission.getEntries()) {
      for (const auto trim : trims_of(entry)) {
        trespasses |= is_library_book(view_of(trim.getBook()));
      }
      trespasses |= (entry.isRetain() && is_library_book(view_of(entry.getRetain().getBook()))) ||
                    (entry.isDeleteBook() && is_library_book(view_of(entry.getDeleteBook())));
    }
  });
  mail.body.visit<wire::Queries>([&](auto queries) {
    for (const auto query : queries.getQueries()) {
      trespasses |= is_library_book(view_of(query.getBook())) ||
                    (query.isBooks() && is_library_book(view_of(query.getPrefix())));
    }
  });
  if (trespasses && !is_library(mail.from.kind)) {
    return fail(error_code::invalid, "a book with a colon in its name belongs to a library");
  }
  return {};
}

template <class Request>
result<> check_as(const envelope& mail) {
  return check(mail.body.as<Request>()).and_then([&] { return keep_out_of_libraries(mail); });
}

result<> pass_on(const envelope& mail, gateway::connection& client, outbox& out) {
  const message& body = mail.body;
  const color_route& way = client.way;
  if (body.is<wire::Submission>()) {
    return check_as<wire::Submission>(mail).and_then(
        [&] { return to_engine(mail, way, way.writer, out); });
  }
  if (body.is<wire::Queries>()) {
    return check_as<wire::Queries>(mail).and_then(
        [&] { return to_engine(mail, way, way.reader, out); });
  }
  if (body.is<wire::Calls>()) {
    for (const auto call : body.as<wire::Calls>().getCalls()) {
      call.getRequest();
    }
    return to_library(mail, client, library{body.as<wire::Calls>().getLibrary()}, out);
  }
  if (body.is<wire::Credit>()) {
    body.as<wire::Credit>();
    return to_engine(mail, way, way.reader, out);
  }
  if (body.is<wire::ReplyCredit>()) {
    return to_library(mail, client, library{body.as<wire::ReplyCredit>().getLibrary()}, out);
  }
  if (body.is<wire::Command>()) {
    body.as<wire::Command>().getName();
    body.as<wire::Command>().getArgument();
    out.forward(mail, out.local(role_kind::supervisor));
    return {};
  }
  return fail(error_code::invalid, "a client may not send a message of this type");
}

}  // namespace

void gateway::start(outbox& out) {
  while (!connections_.empty()) {
    end(address{connections_.begin()->first},
        error{error_code::unavailable, "the gateway restarted"}, out);
  }
}

void gateway::receive(const envelope& mail, outbox& out) {
  if (!is_client(mail.from.kind)) {
    mail.body.visit<wire::Routes>([&](auto routes) { on(routes, out); });
  } else if (mail.body.is<wire::Hangup>()) {
    on_hangup(mail.from, out);
  } else if (auto served = serve(mail, out); !served) {
    end(mail.from, served.error(), out);
  }
}

// A library that starts hangs up in its own name, which ends all that its predecessor left open.
void gateway::on_hangup(const address& client, outbox& out) {
  end(client, std::nullopt, out);
  for (auto left = connections_.lower_bound(client);
       left != connections_.end() && left->first.recipient() == client;
       left = connections_.lower_bound(client)) {
    end(address{left->first}, std::nullopt, out);
  }
}

result<> gateway::serve(const envelope& mail, outbox& out) try {
  const auto known = connections_.find(mail.from);
  if (known == connections_.end() || mail.body.is<wire::Hello>()) {
    return greet(mail, out);
  }
  return pass_on(mail, known->second, out);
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
  if (const auto known = connections_.find(hello.from);
      known != connections_.end() && known->second.color != color) {
    return fail(error_code::invalid, "a connection serves one color");
  }
  return route_of(color).map([&](const color_route& way) {
    connection& client = connections_[hello.from];
    client.color = color;
    client.way = way;
    draft<wire::Welcome> welcome;
    welcome->setCluster(raw(routes_.cluster));
    welcome->setColor(way.reader == node_id{} ? 0 : raw(way.color));
    if (way.obstacle) {
      write(welcome->initObstacle(), *way.obstacle);
    }
    out.send(hello.from, welcome.done());
  });
}

result<color_route> gateway::route_of(const std::string& color) const {
  if (routes_.obstacle) {
    return color_route{.obstacle = routes_.obstacle};
  }
  const auto found = routes_.colors.find(color);
  if (found == routes_.colors.end()) {
    return fail(error_code::absent,
                "there is no color " + in_quotes(color) + ": add it with `quipu color add`");
  }
  return found->second;
}

void gateway::on(wire::Routes::Reader routes, outbox& out) {
  routes_ = routes_from(routes);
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
    const color_route& way = known.mapped().way;
    const envelope hangup{client, {}, draft<wire::Hangup>{}.done()};
    for (const node_id engine : std::set{way.reader, way.writer}) {
      std::ignore = to_engine(hangup, way, engine, out);
    }
    for (const library each : known.mapped().called) {
      std::ignore = to_library(hangup, known.mapped(), each, out);
    }
  }
}

boost::json::object gateway::inspect() const {
  return {{"connections", connections_.size()}, {"colors", routes_.colors.size()}};
}

}  // namespace quipu
