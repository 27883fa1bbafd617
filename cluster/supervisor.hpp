#pragma once

#include "cluster/acceptor.hpp"
#include "cluster/disk_watch.hpp"
#include "cluster/operator_desk.hpp"
#include "cluster/standing_roles.hpp"
#include "cluster/term_roles.hpp"

namespace quipu {

/// The root of a node. It runs the roles that the layout gives the node, seals a term at the first
/// sign of trouble in it, and works with the other supervisors to agree on the next.
class supervisor final : public role {
public:
  supervisor(config_file config, node_config self, vault_state saved,
             std::shared_ptr<journal> frames, const machine& on);

  void start(outbox& out) override;
  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  void wake(outbox& out) override;
  boost::json::object inspect() const override;

private:
  void from_host(const message& notice, outbox& out);
  void from_own_actor(const envelope& mail, outbox& out);
  void from_supervisor(const envelope& mail, outbox& out);
  void pass_on(const envelope& stray, outbox& out);

  void on_link_up(node_id peer, outbox& out);
  void on_link_down(node_id peer, outbox& out);
  void on_crashed(const address& actor, std::string_view why, outbox& out);
  void on(wire::Reopen::Reader request, color_id color, outbox& out);
  void on_disk_health(outbox& out);
  void on_ballot(const envelope& request, std::uint64_t version, outbox& out);
  void adopt(const message& chosen, node_id source, outbox& out);
  void note_new_terms(const layout& next, outbox& out);
  void seal_engine_term(color_id color, const std::string& cause, outbox& out);

  void reconcile(outbox& out);
  void run_engines(outbox& out);
  void found(outbox& out);
  void dial(outbox& out);
  void tell_peers(const message& news, outbox& out);
  void exit_if_relieved(outbox& out);
  situation state(const outbox& out) const { return {layout_, roster_, config_.tuning, out.now}; }

  config_file config_;
  node_config self_;
  metrics& metrics_;
  layout layout_;
  roster roster_;

  acceptor acceptor_;
  coordinator coordinator_;
  standing_roles standing_;
  term_roles terms_;
  disk_watch disk_;
  briefings briefings_;
  stopwatch timings_;
  operator_desk desk_;

  bool changed_ = true;
  instant last_news_;
  instant last_reconciled_;
  instant next_tick_;
  report reported_;
  std::map<color_id, message> own_holdings_;
  std::vector<effect::peer> dialled_;
  std::optional<instant> stop_by_;
};

}  // namespace quipu
