#include "cluster/acceptor.hpp"

#include <fmt/format.h>

namespace quipu {
namespace {

/// Of the whole data folder: a node reads its vault before anything else.
constexpr std::uint32_t folder_format = 1;
/// While the disk is stalled, the votes behind this many saves are dropped.
constexpr std::size_t most_unsynced = 16;

std::size_t size_of(const std::optional<message>& body) {
  return body ? body->size() : 0;
}

}  // namespace

ballot ballot_from(wire::Ballot::Reader stored) {
  return {stored.getRound(), boot_id{stored.getBoot()}};
}

void write(wire::Ballot::Builder to, const ballot& from) {
  to.setRound(from.round);
  to.setBoot(raw(from.boot));
}

result<vault_state> vault_state::from(buffer bytes) {
  const message body = message::of<wire::VaultState>(std::move(bytes));
  const auto stored = body.as<wire::VaultState>();
  if (stored.getFormat() != folder_format) {
    return fail(error_code::invalid,
                fmt::format("the data folder has format {}, and this program reads {}: upgrade it",
                            stored.getFormat(), folder_format));
  }
  return vault_state{stored.getClusterName(),
                     stored.getNodeName(),
                     disk_id{stored.getDisk()},
                     stored.hasLayout() ? std::optional{copy_of(stored.getLayout())} : std::nullopt,
                     ballot_from(stored.getPromised()),
                     ballot_from(stored.getAccepted()),
                     stored.hasValue() ? std::optional{copy_of(stored.getValue())} : std::nullopt};
}

message vault_state::encode() const {
  draft<wire::VaultState> to{512 + size_of(layout) + size_of(value)};
  to->setFormat(folder_format);
  to->setClusterName(as_text(cluster_name));
  to->setNodeName(as_text(node_name));
  to->setDisk(raw(disk));
  write(to->initPromised(), promised);
  write(to->initAccepted(), accepted);
  if (layout) {
    to->setLayout(layout->as<wire::Layout>());
  }
  if (value) {
    to->setValue(value->as<wire::Layout>());
  }
  return to.done();
}

acceptor::acceptor(vault_state loaded) : state_{std::move(loaded)}, synced_version_{version()} {}

std::uint64_t acceptor::version() const {
  return state_.layout ? state_.layout->as<wire::Layout>().getVersion() : 0;
}

void acceptor::adopt(const message& agreed, outbox& out) {
  state_.layout = agreed;
  state_.promised = state_.accepted = {};
  state_.value.reset();
  save(out);
}

void acceptor::vote(const envelope& request, outbox& out) {
  ballot asked;
  request.body.visit<wire::Prepare, wire::Accept>(
      [&](auto body) { asked = ballot_from(body.getBallot()); });
  if (asked >= state_.promised) {
    state_.promised = asked;
    if (request.body.is<wire::Accept>()) {
      state_.accepted = asked;
      state_.value = copy_of(request.body.as<wire::Accept>().getValue());
    }
    save(out);
  }
  if (unsynced_.empty()) {
    out.send(request.from, current_vote());
  } else {
    unsynced_.back().votes[request.from] = current_vote();
  }
}

message acceptor::current_vote() const {
  const bool shows_value = state_.value && state_.accepted != state_.promised;
  draft<wire::Vote> answer{128 + (shows_value ? state_.value->size() : 0)};
  answer->setVersion(version());

  write(answer->initPromised(), state_.promised);
  write(answer->initAccepted(), state_.accepted);
  if (shows_value) {
    answer->setValue(state_.value->as<wire::Layout>());
  }
  return answer.done();
}

void acceptor::save(outbox& out) {
  const message bytes = state_.encode();
  draft<wire::Save> request{bytes.size()};
  request->setSerial(++serial_);
  request->setBytes(as_data(bytes.bytes().view()));
  out.send(out.local(role_kind::vault), request.done());
  unsynced_.push_back({serial_, version()});
  if (unsynced_.size() > most_unsynced) {
    unsynced_.pop_front();
  }
}

void acceptor::on_saved(std::uint64_t serial, outbox& out) {
  for (; !unsynced_.empty() && unsynced_.front().serial <= serial; unsynced_.pop_front()) {
    synced_version_ = unsynced_.front().version;
    for (const auto& [proposer, answer] : unsynced_.front().votes) {
      out.send(proposer, answer);
    }
  }
}

}  // namespace quipu
