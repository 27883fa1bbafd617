#include "actors/disk/disk_health.hpp"

namespace quipu {

message disk_health(wire::Health health, const std::string& why, std::uint32_t opening) {
  draft<wire::DiskHealth> report{why.size()};
  report->setHealth(health);
  report->setWhy(as_text(why));
  report->setOpening(opening);
  return report.done();
}

void count_new_damage(journal& frames, metrics& counters) {
  counters.frames_damaged.Increment(static_cast<double>(frames.take_damage_count()));
}

}  // namespace quipu
