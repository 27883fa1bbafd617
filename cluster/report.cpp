#include "cluster/report.hpp"

#include <array>

namespace quipu {

std::string_view name_of(disk_health health) {
  static constexpr std::array<std::string_view, 4> names{"good", "low", "failed", "stalled"};
  return names.at(raw(health));
}

const color_report& report::of(color_id color) const {
  static const color_report nothing;
  const auto found = colors.find(color);
  return found == colors.end() ? nothing : found->second;
}

report report_from(wire::Report::Reader stored) {
  report read{boot_id{stored.getBoot()},
              disk_id{stored.getDisk()},
              cluster_id{stored.getCluster()},
              stored.getVersion(),
              stored.getSyncedVersion(),
              stored.getFounding(),
              stored.getHealth(),
              stored.getStopping(),
              vector_of<node_id>(stored.getReaches())};
  for (const auto each : stored.getColors()) {
    read.colors[color_id{each.getId()}] = {
        term_id{each.getSealed()},
        node_id{each.getSealedBy()},
        each.getCause(),
        each.hasEngine() ? std::optional{status_from(each.getEngine())} : std::nullopt,
        each.getGeneration(),
        each.getFailing()};
  }
  for (const auto each : stored.getRestarts()) {
    read.restarts[{role_kind{each.getKind()}, color_id{each.getColor()}}] = each.getCount();
  }
  return read;
}

message message_of(const report& own) {
  draft<wire::Report> to{256 + own.colors.size() * 256};
  to->setBoot(raw(own.boot));
  to->setDisk(raw(own.disk));
  to->setCluster(raw(own.cluster));
  to->setVersion(own.version);
  to->setSyncedVersion(own.synced_version);
  to->setFounding(own.founding);
  to->setHealth(own.health);
  to->setStopping(own.stopping);
  fill(to->initReaches(own.reaches.size()), own.reaches);
  write_each(to->initColors(own.colors.size()), own.colors, [](auto stored, const auto& each) {
    const color_report& color = each.second;
    stored.setId(raw(each.first));
    stored.setSealed(raw(color.sealed));
    stored.setSealedBy(raw(color.sealed_by));
    stored.setCause(as_text(color.cause));
    stored.setGeneration(color.generation);
    stored.setFailing(color.failing);
    if (color.engine) {
      write(stored.initEngine(), *color.engine);
    }
  });
  write_each(to->initRestarts(own.restarts.size()), own.restarts,
             [](auto stored, const auto& each) {
               stored.setKind(raw(each.first.first));
               stored.setColor(raw(each.first.second));
               stored.setCount(each.second);
             });
  return to.done();
}

}  // namespace quipu
