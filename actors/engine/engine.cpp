#include "actors/engine/engine.hpp"

#include "actors/engine/open_engine.hpp"
#include "messages/failure.hpp"

namespace quipu {

engine::engine(color_id color, bool copy_index, const tuning& tuned, metrics& meters,
               std::uint64_t seed)
    : color_{color}, copy_index_{copy_index}, tuned_{tuned}, metrics_{meters}, seed_{seed} {}

engine::~engine() = default;

void engine::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::View>()) {
    on(mail.body.as<wire::View>(), out);
  } else if (mail.body.is<wire::IndexFailed>()) {
    if (const auto failure = mail.body.as<wire::IndexFailed>(); failure.getNonce() == seed_) {
      give_up(failure.getDamaged(), true, failure.getWhy(), out);
    }
  } else if (open_) {
    open_->receive(mail, out);
  } else if (mail.body.is<wire::Opened>()) {
    if (const auto opened = mail.body.as<wire::Opened>(); opened.getNonce() == seed_) {
      open_ =
          std::make_unique<open_engine>(color_, view_, opened.getStored(), tuned_, metrics_, seed_);
      open_->on_new_view(out);
    }
  } else if (is_client(mail.from.kind) && !mail.body.is<wire::Hangup>()) {
    out.send(mail.from, reset_for({error_code::unavailable, "the engine is opening its index"}));
  }
}

void engine::on(wire::View::Reader view, outbox& out) {
  view_ = color_view::from(view);
  if (open_) {
    open_->on_new_view(out);
  } else if (!std::exchange(asked_to_open_, true)) {
    const auto source = copy_index_ ? view_.index_beyond(mark{}.position()) : std::nullopt;
    draft<wire::Open> request;
    request->setNonce(seed_);
    request->setCopyFrom(raw(source.value_or(node_id{})));
    out.send(out.local(role_kind::tables), request.done());
  }
}

void engine::idle(outbox& out) {
  if (!open_) {
    return;
  }
  open_->work(out);
  if (open_->needs_copy()) {
    give_up(true, false, "its index is too far behind to be replayed", out);
  } else if (auto status = open_->status(); status != reported_) {
    draft<wire::EngineStatus> report{256};
    write(*report, status);
    out.send(out.local(role_kind::supervisor), report.done());
    reported_ = std::move(status);
  }
}

void engine::wake(outbox& out) {
  if (open_) {
    open_->wake(out);
  }
}

void engine::give_up(bool copy, bool failed, const std::string& why, outbox& out) {
  open_.reset();
  draft<wire::Reopen> request{why.size()};
  request->setCopy(copy);
  request->setFailed(failed);
  request->setWhy(as_text(why));
  out.send(out.local(role_kind::supervisor), request.done());
}

boost::json::object engine::inspect() const {
  return open_ ? open_->inspect() : boost::json::object{{"open", false}, {"copying", copy_index_}};
}

}  // namespace quipu
