#include "actors/library/library_actor.hpp"

namespace quipu {

library_actor::library_actor(library kind, service_factory make, std::uint64_t seed)
    : grounds_{.kind = kind, .random = std::mt19937_64{seed}}, make_{std::move(make)} {
  grounds_.connections = static_cast<std::uint32_t>(grounds_.random());
}

void library_actor::start(outbox& out) {
  out.send(out.local(role_kind::gateway), draft<wire::Hangup>{}.done());
}

void library_actor::receive(const envelope& mail, outbox& out) {
  grounds_.out = &out;
  const message& body = mail.body;
  if (body.is<wire::Routes>()) {
    on(body.as<wire::Routes>(), out);
  } else if (body.is<wire::Calls>() || body.is<wire::ReplyCredit>() || body.is<wire::Hangup>()) {
    from_caller(mail, out);
  } else if (const auto found = services_.find(mail.to.color); found != services_.end()) {
    found->second.from_log(mail);
    stirred_.insert(found->first);
  }
}

void library_actor::on(wire::Routes::Reader routes, outbox& out) {
  grounds_.routes = routes_from(routes);
  for (auto each = services_.begin(); each != services_.end();) {
    const auto way = grounds_.routes.colors.find(each->second.color());
    if (way == grounds_.routes.colors.end() || way->second.color != each->first ||
        (each->second.leads() && way->second.steward != out.self.node)) {
      each->second.close();
      each = services_.erase(each);
    } else {
      ++each;
    }
  }
  for (const auto& [name, way] : grounds_.routes.colors) {
    if (const bool is_steward = way.steward == out.self.node;
        is_steward || services_.contains(way.color)) {
      serve(name, way.color).on_new_routes(is_steward);
    }
  }
}

void library_actor::from_caller(const envelope& mail, outbox& out) {
  const color_id color = mail.to.color;
  if (!services_.contains(color) && !needs_steward(grounds_.kind) && mail.body.is<wire::Calls>()) {
    for (const auto& [name, way] : grounds_.routes.colors) {
      if (way.color == color) {
        serve(name, color);
      }
    }
  }
  if (const auto found = services_.find(color); found != services_.end()) {
    found->second.from_caller(mail);
    stirred_.insert(color);
  } else if (!mail.body.is<wire::Hangup>()) {
    out.send(mail.from, reset_for({error_code::unavailable, "the color is changing its steward"}));
  }
}

hosted_service& library_actor::serve(const std::string& color, color_id id) {
  stirred_.insert(id);
  return services_.try_emplace(id, grounds_, color, make_).first->second;
}

void library_actor::idle(outbox& out) {
  grounds_.out = &out;
  for (const color_id color : std::exchange(stirred_, {})) {
    if (const auto found = services_.find(color); found != services_.end()) {
      found->second.work();
    }
  }
}

void library_actor::wake(outbox& /*out*/) {
  for (const auto& [color, each] : services_) {
    stirred_.insert(color);
  }
}

boost::json::object library_actor::inspect() const {
  boost::json::object colors;
  for (const auto& [color, each] : services_) {
    colors[each.color()] = each.inspect();
  }
  return {{"colors", std::move(colors)}};
}

}  // namespace quipu
