#include "actors/tree/tree_node.hpp"

namespace quipu {

void tree_node::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::AskCuts>()) {
    ++requests_;
    gathering_.add(mail.from, mail.body.as<wire::AskCuts>().getCount());
  } else if (mail.body.is<wire::Cuts>()) {
    const auto range = mail.body.as<wire::Cuts>();
    ensure(range.getCount() == asked_.count(), "a tree node is given what it asked for");
    asked_.split(range.getFirst(), log_time_at(range.getTime()), out);
  }
}

void tree_node::idle(outbox& out) {
  if (asked_.count() == 0 && gathering_.count() != 0) {
    ++rounds_;
    std::swap(asked_, gathering_);
    out.send(parent_, ask_for_cuts(asked_.count()));
  }
}

boost::json::object tree_node::inspect() const {
  return {{"tree_node", name_},
          {"requests", requests_},
          {"rounds", rounds_},
          {"awaited_cuts", asked_.count() + gathering_.count()}};
}

}  // namespace quipu
