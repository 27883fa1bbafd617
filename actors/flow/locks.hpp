#pragma once

#include <map>

#include "actors/flow/schedule.hpp"
#include "actors/flow/tenure.hpp"

namespace quipu::flow {

/// The queues of a color's locks. An owner is the key of a `lock` operation, or of the `begin` of a
/// transaction, which many runs may claim for. A run whose claim changes is nudged.
class locks {
public:
  enum class verdict : std::uint8_t { held, waiting, must_die, too_many };
  static constexpr std::size_t most_claims = 512;

  locks(tenure& term, table& rows, schedule& runs) : tenure_{term}, table_{rows}, schedule_{runs} {}

  void recover(const std::string& key, const claim_row& found);
  /// Joins the queue unless the claim is in it. With `only_if_oldest` it waits only for younger
  /// owners, so no cycle of such claims can form.
  verdict claim(const claim_row& wanted, bool only_if_oldest);
  /// Null if the lock is free.
  const claim_row* holder(const std::string& lock) const;
  void release(const std::string& owner);
  /// Of every owner that is an operation of the run with this key.
  void release_run(const std::string& run_key);

private:
  /// An owner, a lock and a run.
  using claimant = std::tuple<std::string, std::string, std::string>;
  using claims = std::map<claimant, std::string>;

  /// The claims of the owners from `first` up to, and not including, `end`.
  std::ranges::subrange<claims::const_iterator> owned(const std::string& first,
                                                      const std::string& end) const;
  std::ranges::subrange<claims::const_iterator> shared(const std::string& owner,
                                                       const std::string& lock) const;
  bool is_oldest(const claim_row& wanted) const;
  void release(std::ranges::subrange<claims::const_iterator> released);

  tenure& tenure_;
  table& table_;
  schedule& schedule_;
  /// The keys of their rows.
  claims claims_;
};

}  // namespace quipu::flow
