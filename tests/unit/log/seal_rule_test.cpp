#include <doctest/doctest.h>

#include "cluster/end_proof.hpp"

namespace quipu {
namespace {

struct sealed_term {
  void place(std::uint32_t sequencers, std::uint32_t quorum) {
    placed = {.quorum = quorum};
    for (std::uint32_t node = 1; node <= sequencers; ++node) {
      placed.sequencers.push_back(node_id{node});
      placed.members.push_back({node_id{node}, boot_id{node}, disk_id{node}});
      agreed.members.push_back({.id = node_id{node}, .disk = disk_id{node}});
    }
  }

  static seal_answer sure(std::uint32_t node) { return {node_id{node}, disk_id{node}, true}; }
  static seal_answer restarted(std::uint32_t node) { return {node_id{node}, disk_id{node}}; }
  static seal_answer damaged(std::uint32_t node) {
    return {node_id{node}, disk_id{node}, false, true};
  }
  static seal_answer wiped(std::uint32_t node) { return {node_id{node}, disk_id{99}}; }

  bool proves(const std::vector<seal_answer>& answers) const {
    return proof_of_end(agreed, placed, answers) != end_proof::none;
  }

  layout agreed;
  placement placed;
};

TEST_CASE_FIXTURE(sealed_term,
                  "of three sequencers, two sure answers or three of any kind end a term") {
  place(3, 2);
  CHECK(proves({sure(1), sure(2)}));
  CHECK(proves({restarted(1), restarted(2), wiped(3)}));
  CHECK_FALSE(proves({sure(1)}));
  CHECK_FALSE(proves({sure(1), restarted(2)}));
  CHECK_FALSE(proves({sure(1), wiped(2)}));
}

TEST_CASE_FIXTURE(sealed_term, "a cut that is damaged on a whole quorum is not taken for absent") {
  place(3, 2);
  CHECK(proves({sure(1), restarted(2), damaged(3)}));
  CHECK_FALSE(proves({sure(1), damaged(2), damaged(3)}));
}

TEST_CASE_FIXTURE(sealed_term,
                  "once the missing disk is declared lost, two answers of any kind do") {
  place(3, 2);
  agreed.members[2].lost = true;
  CHECK(proves({restarted(1), restarted(2)}));
  CHECK_FALSE(proves({sure(1)}));
  CHECK_FALSE(proves({restarted(1), restarted(3)}));
}

TEST_CASE_FIXTURE(sealed_term, "a lone sequencer answers for its term only from the same disk") {
  place(1, 1);
  CHECK(proves({restarted(1)}));
  CHECK_FALSE(proves({wiped(1)}));
  CHECK_FALSE(proves({damaged(1)}));
}

TEST_CASE_FIXTURE(sealed_term,
                  "a tree's term ends with enough sequencers sealed, and a word from each shard") {
  place(5, 2);
  placed.sequencers.resize(3);
  placed.tree = {{"root", node_id{1}}};
  placed.shards = {{.replicas = {node_id{1}, node_id{2}}}, {.replicas = {node_id{4}, node_id{5}}}};
  CHECK(proves({sure(1), wiped(3), sure(4)}));
  CHECK(proves({restarted(1), wiped(2), sure(5)}));
  CHECK(proves({sure(1), sure(2), restarted(4), damaged(5)}));
  CHECK_FALSE(proves({sure(1), sure(4), sure(5)}));
  CHECK_FALSE(proves({sure(1), sure(2), sure(3)}));
  CHECK_FALSE(proves({sure(1), sure(2), restarted(4)}));
  CHECK_FALSE(proves({sure(1), sure(2), damaged(4), damaged(5)}));
}

}  // namespace
}  // namespace quipu
