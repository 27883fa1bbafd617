#include "cluster/end_proof.hpp"

namespace quipu {
namespace {

std::vector<seal_answer> answers_from(const std::vector<node_id>& group,
                                      std::vector<seal_answer> answers) {
  std::erase_if(answers, [&](const seal_answer& each) { return !contains(group, each.node); });
  return answers;
}

// Any k of a group include one of each quorum. One disk may have forgotten a cut without knowing
// it, so answers that are not sure need one more. Of those that know of damage, only one is that
// disk.
end_proof proof_from(const layout& agreed, const placement& placed,
                     const std::vector<node_id>& group, std::size_t k,
                     const std::vector<seal_answer>& all) {
  const std::vector<seal_answer> answers = answers_from(group, all);
  const auto sure = static_cast<std::size_t>(std::ranges::count_if(answers, &seal_answer::sure));
  const auto damaged =
      static_cast<std::size_t>(std::ranges::count_if(answers, &seal_answer::damaged));
  const std::size_t whole = answers.size() - damaged;
  if (sure >= k || (answers.size() > k && whole >= k)) {
    return end_proof::certain;
  }
  const auto is_excused = [&](node_id node) {
    const member* known = agreed.find(node);
    return known->lost && known->disk == placed.find(node)->disk &&
           std::ranges::find(answers, node, &seal_answer::node) == answers.end();
  };
  const bool is_only_disk = group.size() == 1 && whole == 1 &&
                            answers.front().disk == placed.find(answers.front().node)->disk;
  return is_only_disk || (answers.size() >= k && std::ranges::any_of(group, is_excused))
             ? end_proof::best_possible
             : end_proof::none;
}

}  // namespace

end_proof proof_of_end(const layout& agreed, const placement& placed,
                       const std::vector<seal_answer>& answers) {
  const std::size_t k = placed.sequencers.size() - placed.quorum + 1;
  if (placed.order() == color_order::METALOG) {
    return proof_from(agreed, placed, placed.sequencers, k, answers);
  }
  // A tree's sequencers store nothing, but enough must be sealed that none confirms a tail again.
  end_proof proof =
      answers_from(placed.sequencers, answers).size() >= k ? end_proof::certain : end_proof::none;
  for (const placement::shard& shard : placed.shards) {
    proof = std::min(proof, proof_from(agreed, placed, shard.replicas, 1, answers));
  }
  return proof;
}

std::vector<shard_id> lanes_to_survey(const placement& placed, node_id node) {
  if (placed.order() == color_order::METALOG) {
    return contains(placed.sequencers, node) ? std::vector{metalog_shard} : std::vector<shard_id>{};
  }
  std::vector<shard_id> shards;
  for (std::size_t shard = 0; shard < placed.shards.size(); ++shard) {
    if (contains(placed.shards[shard].replicas, node)) {
      shards.push_back(static_cast<shard_id>(shard));
    }
  }
  return shards;
}

bool is_witness(const placement& placed, node_id node) {
  return contains(placed.sequencers, node) || !lanes_to_survey(placed, node).empty();
}

}  // namespace quipu
