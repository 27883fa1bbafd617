#include "actors/index/tables.hpp"

#include <boost/json/array.hpp>

namespace quipu {
namespace {

/// An engine's address says which color it means; other senders name it.
color_id color_of(const envelope& mail) {
  color_id color = mail.from.color;
  mail.body.visit<wire::ReadIndex, wire::IndexRows>(
      [&](auto body) { color = color_id{body.getColor()}; });
  mail.body.visit<wire::ListManifest>(
      [&](auto body) { color = color_id{body.getFrom().getColor()}; });
  return color;
}

}  // namespace

void tables::receive(const envelope& mail, outbox& out) {
  const color_id color = color_of(mail);
  if (mail.body.is<wire::Open>() && !removed_.contains(color)) {
    indexes_.try_emplace(color, store_, color, tuned_);
  }
  if (mail.body.is<wire::Probe>()) {
    out.send(mail.from, draft<wire::DiskHealth>{}.done());
  } else if (mail.body.is<wire::Colors>()) {
    on(mail.body.as<wire::Colors>());
  } else if (mail.body.is<wire::Aux>()) {
    aux_.on(mail.body.as<wire::Aux>(), mail.from);
  } else if (mail.body.is<wire::ForgetAux>()) {
    aux_.on(mail.body.as<wire::ForgetAux>());
  } else if (const auto index = indexes_.find(color); index != indexes_.end()) {
    index->second.receive(mail, out);
  }
}

// What a failing disk will not give up now is tried again after the next start.
void tables::on(wire::Colors::Reader colors) {
  const auto kept = vector_of<color_id>(colors.getIds());
  for (color_id color{colors.getLast()}; color != color_id{}; color = before(color)) {
    if (!contains(kept, color) && removed_.insert(color).second) {
      indexes_.erase(color);
      std::ignore = index_store{store_, color, tuned_}.destroy();
      aux_.forget(color);
    }
  }
}

void tables::wake(outbox& out) {
  for (auto& [color, index] : indexes_) {
    index.wake(out);
  }
}

boost::json::object tables::inspect() const {
  boost::json::array indexes;
  for (const auto& [color, index] : indexes_) {
    indexes.push_back(index.inspect());
  }
  return {{"indexes", std::move(indexes)}};
}

}  // namespace quipu
