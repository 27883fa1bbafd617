#include "actors/tree/tree_owner.hpp"

#include "messages/spelling.hpp"

namespace quipu {

void tree_owner::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::AskCuts>()) {
    ++requests_;
    gathering_.add(mail.from, mail.body.as<wire::AskCuts>().getCount());
  } else if (mail.body.is<wire::Clock>()) {
    clock_.set(mail.body.as<wire::Clock>());
  } else {
    sequencer::receive(mail, out);
  }
}

void tree_owner::idle(outbox& out) {
  if (const std::uint32_t count = gathering_.count(); count != 0) {
    gathering_.split(tail_ + 1, clock_.stamp(out.now, count), out);
    tail_ += count;
  }
}

boost::json::object tree_owner::inspect() const {
  return {{"primary", true},
          {"tree_node", name_},
          {"requests", requests_},
          {"issued_cut", tail_},
          {"time", format_time(clock_.last())}};
}

}  // namespace quipu
