#include "actors/role.hpp"

#include <boost/json/serialize.hpp>

namespace quipu {

void deliver(role& receiver, const envelope& mail, std::size_t mailbox_depth, outbox& out) {
  const bool addressed = mail.to == out.self;
  if (addressed && mail.body.is<wire::Inspect>()) {
    const std::string state = boost::json::serialize(receiver.inspect());
    draft<wire::Inspected> account{state.size()};
    account->setId(mail.body.as<wire::Inspect>().getId());
    account->setMailbox(mailbox_depth);
    account->setState(as_text(state));
    out.send(mail.from, account.done());
  } else if (addressed && mail.body.is<wire::Crash>()) {
    throw std::runtime_error{std::string{drill_crash}};
  } else {
    receiver.receive(mail, out);
  }
}

}  // namespace quipu
