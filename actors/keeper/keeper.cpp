#include "actors/keeper/keeper.hpp"

#include <set>

#include "actors/disk/disk_health.hpp"
#include "actors/keeper/archiving.hpp"
#include "actors/keeper/color_keeper.hpp"
#include "actors/keeper/color_purge.hpp"
#include "actors/keeper/mender.hpp"
#include "actors/keeper/upkeep.hpp"

namespace quipu {
namespace {

/// The reader may find damage, in a frame or in the catalog, at any time.
constexpr duration poll_period = std::chrono::seconds{1};

}  // namespace

struct keeper::jobs {
  jobs(std::shared_ptr<journal> shared, const tuning& rates, metrics& counters, std::uint64_t seed)
      : frames{std::move(shared)},
        ids{seed},
        local{*frames, counters, rates.scrub_bytes_per_second, seed},
        archive{*frames, counters},
        fetcher{*frames, ids, counters, rates.repair_bytes_per_second} {}

  void take_duties(wire::Duties::Reader duties) {
    std::set<color_id> listed;
    for (const auto stored : duties.getColors()) {
      const color_id id = *listed.emplace(color_id{stored.getId()}).first;
      if (const auto known = colors.find(id); known != colors.end()) {
        known->second.set_duties(duties_from(stored));
      } else {
        colors.try_emplace(id, *frames, ids, fetcher, duties_from(stored))
            .first->second.set_damaged(mending.damaged());
      }
    }
    std::erase_if(colors, [&](const auto& each) { return !listed.contains(each.first); });
    purge.set_colors(std::move(listed), color_id{duties.getLastColor()});
    take_sources(vector_of<node_id>(duties.getSources()));
  }

  void take_sources(std::vector<node_id> sources) {
    if (sources == fetcher.sources()) {
      return;
    }
    fetcher.set_sources(std::move(sources));
    mending.retry_soon();
    for (auto& [id, color] : colors) {
      color.retry_soon();
    }
  }

  void notice_damage(instant now) {
    const auto changed = mending.refresh(now);
    if (changed.empty()) {
      return;
    }
    for (const auto& key : changed) {
      if (const auto color = colors.find(key.lane.color); color != colors.end()) {
        color->second.recheck(key.lane.term);
      }
    }
    for (auto& [id, color] : colors) {
      color.set_damaged(mending.damaged());
    }
  }

  // A rebuilt catalog lists dropped frames again, and damaged ones no more.
  void notice_reopening() {
    if (const auto latest = frames->status().opening; std::exchange(opening, latest) != latest) {
      purge.look_again();
      for (auto& [id, color] : colors) {
        color.recheck_all();
      }
    }
  }

  bool below_floor(const frame_key& key) const {
    const auto color = colors.find(key.lane.color);
    return color != colors.end() && color->second.duties().below_floor(key);
  }

  void step_colors(outbox& out) {
    auto next = colors.lower_bound(turn);
    for (std::size_t left = colors.size(); left > 0; --left, ++next) {
      next = next == colors.end() ? colors.begin() : next;
      const bool allowed = budget.allows(out.now);
      next->second.step(budget, out);
      if (allowed && !budget.allows(out.now)) {
        turn = color_id{raw(next->first) + 1};
      }
    }
  }

  /// Each job does a bounded share of its work, and asks to be woken when it has more.
  void step(outbox& out) {
    fetcher.step(out);
    notice_reopening();
    notice_damage(out.now);
    mending.step([&](const frame_key& key) { return below_floor(key); }, out);
    // Asked first, so that neither walking nor purging can starve the other.
    const bool may_purge = budget.allows(out.now);
    step_colors(out);
    if (may_purge) {
      purge.step(budget, out);
    }
    local.step(out);
    if (archive.step(out)) {
      local.measure_again();
    }
    budget.wake_when_renewed(out);
    out.wake_in(poll_period);
  }

  std::shared_ptr<journal> frames;
  std::uint32_t opening = frames->status().opening;
  request_ids ids;
  upkeep local;
  archiving archive;
  courier fetcher;
  mender mending{*frames, fetcher};
  std::map<color_id, color_keeper> colors;
  color_purge purge{*frames};
  walk_budget budget;
  /// The color that has the first call on the budget.
  color_id turn{};
};

keeper::keeper(std::shared_ptr<journal> frames, const tuning& rates, metrics& counters,
               std::uint64_t seed)
    : jobs_{std::make_unique<jobs>(std::move(frames), rates, counters, seed)} {}

keeper::~keeper() = default;

void keeper::start(outbox& out) {
  jobs_->step(out);
}

void keeper::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Probe>()) {
    out.send(mail.from, disk_health(wire::Health::GOOD, "", jobs_->frames->status().opening));
    return;
  }
  if (mail.body.is<wire::Duties>()) {
    jobs_->take_duties(mail.body.as<wire::Duties>());
  } else if (mail.body.is<wire::Manifest>()) {
    for (auto& [id, color] : jobs_->colors) {
      color.receive(mail);
    }
  } else {
    jobs_->fetcher.receive(mail);
  }
  // One step then serves all the mail that is waiting.
  out.wake_at(out.now);
}

void keeper::wake(outbox& out) {
  jobs_->step(out);
}

boost::json::object keeper::inspect() const {
  boost::json::array colors;
  for (const auto& [id, color] : jobs_->colors) {
    colors.emplace_back(color.inspect());
  }
  const auto& failure = jobs_->local.failure();
  return {{"colors", std::move(colors)},
          {"damaged_frames", jobs_->mending.damaged().size()},
          {"copied_frames", jobs_->fetcher.copied()},
          {"purged_frames", jobs_->purge.dropped()},
          {"lost_segments", jobs_->frames->lost_segments()},
          {"archive", jobs_->archive.inspect()},
          {"scrub_passes", jobs_->local.scrub_passes()},
          {"failure", failure ? boost::json::value(failure->message) : nullptr}};
}

}  // namespace quipu
