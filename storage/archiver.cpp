#include "storage/archiver.hpp"

#include <algorithm>

namespace quipu {
namespace {

constexpr std::uint64_t longest_stretch_bytes = 2_MiB;

std::string incoming_path() {
  return segment_folder + "/incoming";
}

result<buffer> read_stretch(file_system& files, const std::string& path, std::uint64_t offset,
                            std::size_t size) {
  buffer bytes{size};
  return files.open(path, open_mode::read)
      .and_then([&](std::unique_ptr<file> source) {
        return source->read(offset, {bytes.data(), bytes.size()});
      })
      .and_then([&](std::size_t count) -> result<buffer> {
        if (count < size) {
          return fail(error_code::io_failed, path + " is shorter than it should be");
        }
        return bytes;
      });
}

}  // namespace

archiver::archiver(tiers& devices, frame_directory& directory, appender& writer,
                   segment_supply& supply, const journal_options& options)
    : tiers_{devices},
      directory_{directory},
      supply_{supply},
      reclaiming_{devices, tier::archive, directory, writer, supply},
      after_bytes_{options.archive.after_bytes},
      least_free_bytes_{2 * (options.reserve_bytes + options.segment_bytes)},
      stretch_bytes_{std::clamp(options.segment_bytes / 4, block_bytes, longest_stretch_bytes)},
      leftovers_{incoming_path()} {}

result<> archiver::open() {
  return tiers_.bond().open().and_then([&](bool at_hand) -> result<> {
    if (!at_hand) {
      return {};
    }
    // A name that is not synced is that of a copy that was never relied on, so a failure may pass.
    std::ignore = tiers_.archive().sync_folder(segment_folder);
    return list_segments(tiers_.archive()).and_then([&](const tiers::sizes& archived) {
      return take_stock(archived);
    });
  });
}

result<bool> archiver::step() {
  if (const auto attached = tiers_.bond().attach(); !attached) {
    reclaiming_.try_all_again();
    return fail(attached.error());
  }
  // A job that fails holds up no other: rewriting, for one, is the way out of a full archive.
  result<bool> outcome = false;
  for (const auto job : {&archiver::release_original, &archiver::delete_leftover,
                         &archiver::free_dead, &archiver::move_some, &archiver::rewrite_some}) {
    auto worked = (this->*job)();
    if (worked == true) {
      return true;
    }
    if (outcome) {
      outcome = std::move(worked);
    }
  }
  if (outcome) {
    return tiers_.bond().set_holding(!tiers_.archived().empty()).map([] { return false; });
  }
  tiers_.bond().detach();
  return outcome;
}

// Of a segment that is on both devices, the original counts, unless it is not all there.
result<> archiver::take_stock(const tiers::sizes& archived) {
  return list_segments(tiers_.own()).map([&](const tiers::sizes& own) {
    for (const auto& [name, size] : archived) {
      const auto original = own.find(name);
      if (original != own.end() && original->second >= size) {
        leftovers_.insert(name.path());
        continue;
      }
      tiers_.note_archived(name, size);
      if (original != own.end()) {
        originals_.insert(name);
      }
    }
  });
}

result<bool> archiver::delete_leftover() {
  if (leftovers_.empty()) {
    return false;
  }
  return remove_from_journal(tiers_.archive(), *leftovers_.begin()).map([&] {
    leftovers_.erase(leftovers_.begin());
    return true;
  });
}

result<bool> archiver::release_original() {
  if (originals_.empty()) {
    return false;
  }
  const segment name = *originals_.begin();
  const auto copy = tiers_.archived().find(name);
  directory_.wait_for_pins();
  return supply_.give_back(name, copy == tiers_.archived().end() ? 0 : copy->second).map([&] {
    originals_.erase(name);
    return true;
  });
}

result<bool> archiver::free_dead() {
  return directory_.has_caught_up() ? reclaiming_.free_one() : false;
}

result<bool> archiver::move_some() {
  if (!leftovers_.empty()) {
    return false;
  }
  if (!moving_) {
    return choose().map([&](const std::optional<transfer>& chosen) {
      moving_ = chosen;
      return chosen.has_value();
    });
  }
  const bool wanted = is_worth_moving(moving_->name);
  auto moved = wanted ? advance() : result<>{};
  if (!wanted || !moved) {
    moving_.reset();
    leftovers_.insert(incoming_path());
  }
  return moved.map([] { return true; });
}

// The live frames go back to the journal's own device.
result<bool> archiver::rewrite_some() {
  return directory_.has_caught_up() && !is_short_of_space() ? reclaiming_.rewrite_some() : false;
}

bool archiver::is_short_of_space() {
  return tiers_.own().free_bytes().value_or(0) <= least_free_bytes_;
}

// The reclaimer has the others, and may be reading or reusing their files.
bool archiver::is_worth_moving(const segment& name) {
  const auto& known = directory_.catalogued().segments();
  const auto found = known.find(name);
  return found != known.end() && found->second.live_bytes > 0 && !found->second.mostly_dead();
}

result<std::optional<archiver::transfer>> archiver::choose() {
  const auto own = list_segments(tiers_.own());
  if (!own) {
    return fail(own.error());
  }
  const auto oldest = std::ranges::find_if(*own, [&](const auto& each) {
    return each.second > 0 && is_worth_moving(each.first) && !originals_.contains(each.first) &&
           !unreadable_.contains(each.first);
  });
  if (oldest == own->end()) {
    unreadable_.clear();
  }
  if (oldest == own->end() || (total_bytes(*own) <= after_bytes_ && !is_short_of_space())) {
    return std::nullopt;
  }
  const std::uint64_t used = directory_.catalogued().segments().at(oldest->first).used_bytes;
  const transfer chosen{oldest->first, std::min(oldest->second, used)};
  return tiers_.archive().free_bytes().and_then(
      [&](std::uint64_t free) -> result<std::optional<transfer>> {
        if (free < chosen.size) {
          return fail(error_code::no_space, "the archive is full; make room there, or trim");
        }
        return chosen;
      });
}

result<> archiver::advance() {
  if (moving_->copied < moving_->size) {
    return copy_stretch();
  }
  return moving_->verified < moving_->size ? verify_stretch() : publish();
}

result<buffer> archiver::read_original(std::uint64_t offset) {
  const std::size_t size = std::min(stretch_bytes_, moving_->size - offset);
  return read_stretch(tiers_.own(), moving_->name.path(), offset, size)
      .or_else([&](const error& /*why*/) { unreadable_.insert(moving_->name); });
}

// Byte for byte, so that a damaged frame stays damaged. Each stretch is synced, lest one sync have
// a whole segment to write.
result<> archiver::copy_stretch() {
  return read_original(moving_->copied).and_then([&](const buffer& bytes) {
    return tiers_.archive()
        .open(incoming_path(), open_mode::write)
        .and_then([&](std::unique_ptr<file> copy) {
          return copy->write(moving_->copied, bytes.view()).and_then([&] { return copy->sync(); });
        })
        .map([&] { moving_->copied += bytes.size(); });
  });
}

result<> archiver::verify_stretch() {
  return read_original(moving_->verified).and_then([&](const buffer& bytes) {
    return read_stretch(tiers_.archive(), incoming_path(), moving_->verified, bytes.size())
        .and_then([&](const buffer& copy) -> result<> {
          if (copy.view() != bytes.view()) {
            return fail(error_code::damaged,
                        "the archive does not give back what was written to it; check its device");
          }
          moving_->verified += bytes.size();
          return {};
        });
  });
}

result<> archiver::publish() {
  const transfer done = *std::exchange(moving_, std::nullopt);
  return tiers_.bond()
      .set_holding(true)
      .and_then([&] { return tiers_.archive().rename(incoming_path(), done.name.path()); })
      .and_then([&] { return tiers_.archive().sync_folder(segment_folder); })
      .map([&] {
        tiers_.note_archived(done.name, done.size);
        originals_.insert(done.name);
      })
      .or_else([&](const error& /*why*/) { leftovers_.insert(done.name.path()); });
}

}  // namespace quipu
