#include <doctest/doctest.h>

#include "messages/order.capnp.h"
#include "tests/simulation/story.hpp"

// Figure 3 of Boki (SOSP 2021). Shards a, b and c; "0a" is record 0 of shard a.

namespace quipu::simulation {
namespace {

using progress = std::vector<std::uint32_t>;

/// Keeps the replicas' reports from the primary, and all news of commits from index A.
class figure : public story {
public:
  figure() : story{{.order = color_order::METALOG}, one_submission_per_batch()} {
    for (node* each : around.installed()) {
      writers_[each->id] = &new_client(*each, {.patience = patience});
      await(submit(*writers_[each->id], record("enrolment")));
    }
    command(n1, "swap", {{"color", "main"}}).value();
    wait(10ms);
    around.intercept = [this](node&, envelope& mail) { return lets_pass(mail); };
  }

  void store(char shard, int records) {
    for (int number = 0; number < records; ++number) {
      const entry added = record("a");
      names_[data_of(added)] = fmt::format("{}{}", number, shard);
      submit(*writers_.at(placed().shards.at(shard - 'a').engine), added);
      wait(10ms);
    }
  }

  /// The cut that the primary makes when every replica has come this far.
  progress cut_at(const progress& synced) {
    for (std::uint32_t shard = 0; shard < synced.size(); ++shard) {
      for (const node_id replica : placed().shards[shard].replicas) {
        draft<wire::Progress> report;
        report->setSynced(synced[shard]);
        const address primary = placed().sequencer_at(color_id{1}, 0);
        sequencer(0).arrive({{replica, role_kind::replica, primary.color, primary.term, shard},
                             primary,
                             report.done()});
      }
    }
    wait(10ms);
    return vector_of<std::uint32_t>(held_.back().body.as<wire::Committed>().getCut().getProgress());
  }

  void let_a_apply(std::size_t cut) {
    index_a.arrive(held_.at(cut));
    wait(10ms);
  }

  std::string order_in(const operation& read) const {
    std::vector<std::string> order;
    for (const quipu::record& each : std::get<page>(read.reply).records) {
      order.push_back(names_.at(each.data));
    }
    return fmt::format("{}", fmt::join(order, " "));
  }

  node& index_a = n1;
  node& index_b = n2;

private:
  static tuning one_submission_per_batch() {
    tuning tuned = brisk_tuning();
    tuned.batch_bytes = 1;
    return tuned;
  }

  bool lets_pass(const envelope& mail) {
    if (mail.to.node == index_a.id && mail.body.is<wire::Committed>()) {
      held_.push_back(mail);
      return false;
    }
    return !mail.body.is<wire::Progress>() &&
           (mail.to.node != index_a.id || !mail.body.is<wire::Tail>());
  }

  std::map<node_id, client*> writers_;
  std::map<std::string, std::string> names_;
  std::vector<envelope> held_;
};

TEST_CASE("cuts order the shards, and an index holds a read until it has reached its position") {
  figure s;
  s.store('a', 5);
  s.store('b', 4);
  s.store('c', 6);
  for (const progress& synced :
       {progress{2, 1, 1}, progress{3, 1, 3}, progress{5, 3, 4}, progress{5, 4, 6}}) {
    CHECK(s.cut_at(synced) == synced);
  }
  s.let_a_apply(1);

  const operation& f_through_a = s.ask(s.index_a, query{.book = "a", .consistency = stale{}});
  CHECK(s.order_in(f_through_a) == "0a 1a 0b 0c 2a 1c 2c");
  const operation& f_through_b =
      s.ask(s.index_b, query{.book = "a", .consistency = std::get<page>(f_through_a.reply).ticket});
  CHECK(s.order_in(f_through_b) == "0a 1a 0b 0c 2a 1c 2c 3a 4a 1b 2b 3c 3b 4c 5c");

  const operation& g_through_a = s.begin(
      s.index_a, query{.book = "a", .consistency = std::get<page>(f_through_b.reply).ticket});
  s.wait(100ms);
  s.let_a_apply(2);
  CHECK(!g_through_a.answered());
  s.let_a_apply(3);
  REQUIRE(g_through_a.answered());
  CHECK(s.order_in(g_through_a) == s.order_in(f_through_b));
  s.finish();
}

}  // namespace
}  // namespace quipu::simulation
