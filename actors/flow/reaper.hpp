#pragma once

#include "actors/flow/table.hpp"
#include "actors/flow/tenure.hpp"

namespace quipu::flow {

/// Trims finished runs once their flow's retention is over. It trims a run's tag only up to the
/// record that lists its end, so a repeat, or a new run with the same id, comes to no harm.
class reaper {
public:
  reaper(tenure& term, const table& rows) : tenure_{term}, table_{rows}, alarm_{term} {}

  /// Makes a round no later than this.
  void look_by(log_time time);
  void note_ending(std::string_view flow);

private:
  void look(const std::string& after_tag);
  void take_tags(std::vector<tag_info> tags, std::size_t next, bool more);
  void collect(const std::string& tag, std::function<void()> then);
  void end_round(bool went_well);
  log_time expiry_of(const std::string& tag, log_time ended) const;

  tenure& tenure_;
  const table& table_;
  alarm alarm_;
  log_time next_round_ = never;
  bool looking_ = false;
};

}  // namespace quipu::flow
