#include "actors/disk/vault.hpp"

#include "actors/disk/disk_health.hpp"

namespace quipu {
namespace {

constexpr duration retry_delay = std::chrono::milliseconds{500};

}  // namespace

void vault::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Save>()) {
    unsaved_ = mail;
    tried_ = false;
  } else if (mail.body.is<wire::Probe>()) {
    out.send(mail.from, health());
  }
}

void vault::idle(outbox& out) {
  if (!tried_) {
    save(out);
  }
}

void vault::wake(outbox& out) {
  save(out);
}

boost::json::object vault::inspect() const {
  return {{"saved_serial", saved_serial_},
          {"failure", failure_ ? boost::json::value(failure_->message) : nullptr}};
}

void vault::save(outbox& out) {
  if (!unsaved_) {
    return;
  }
  tried_ = true;
  const auto request = unsaved_->body.as<wire::Save>();
  if (const auto stored = file_.save(view_of(request.getBytes())); !stored) {
    failure_ = stored.error();
    out.send(unsaved_->from, health());
    out.wake_in(retry_delay);
    return;
  }
  saved_serial_ = request.getSerial();
  draft<wire::Saved> saved;
  saved->setSerial(saved_serial_);
  out.send(unsaved_->from, saved.done());
  failure_.reset();
  unsaved_.reset();
}

message vault::health() const {
  return failure_ ? disk_health(wire::Health::FAILED, failure_->message, 0)
                  : disk_health(wire::Health::GOOD, "", 0);
}

}  // namespace quipu
