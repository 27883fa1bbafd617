#include "tests/simulation/swarm/faults.hpp"

namespace quipu::simulation {
namespace {

void spoil_last_cut(memory_file_system& files) {
  constexpr std::string_view cut_header{"\xf7QUIPUFR\x01\x00\xff\xff", 12};
  constexpr std::size_t payload_offset = 48;
  const auto paths = files.paths();
  for (std::size_t index = paths.size(); index-- > 0;) {
    if (const auto at = files.contents(paths[index]).rfind(cut_header); at != std::string::npos) {
      files.flip_bit(paths[index], (at + payload_offset) * 8);
      return;
    }
  }
}

}  // namespace

void faults::hurt_disk(fault kind, node& target) {
  if (kind == fault::slow_disk) {
    world_.trace("the disk of {} is slow", target.name);
    target.disk_lag = chance_.spread(2ms, 200ms);
    for_a_while(draw_span(), [&] { target.disk_lag = {}; });
  } else if (kind == fault::stalled_disk) {
    target.set_stall(chance_.any_of({stall::writes, stall::everything}));
    for_a_while(chance_.one_in(2) ? draw_span() : 3s, [&] { target.set_stall(stall::none); });
  } else if (kind == fault::full_disk && chance_.one_in(3)) {
    std::ranges::for_each(world_.installed(), [&](node* each) { ail(*each, kind); });
  } else {
    ail(target, kind);
  }
}

void faults::ail(node& target, fault kind) {
  disk& storage = target.storage;
  world_.trace("the disk of {} {}", target.name, kind == fault::full_disk ? "fills" : "fails");
  target.disk_ails = true;
  if (kind == fault::full_disk) {
    const std::uint64_t room = chance_.below(3) * plan_.tuned.reserve_bytes / 2;
    storage.files.set_capacity(storage.files.used_bytes() + room);
    storage.tables.fail_writes(room == 0, error_code::no_space);
  } else {
    const std::uint64_t parts = chance_.between(1, 7);
    storage.files.fail_writes((parts & 1U) != 0);
    storage.files.fail_syncs((parts & 2U) != 0);
    storage.tables.fail_writes((parts & 4U) != 0);
  }
  for_a_while(draw_span(), [&] {
    world_.trace("the disk of {} works again", target.name);
    storage.files.set_capacity(memory_file_system::unlimited);
    storage.files.fail_writes(false);
    storage.files.fail_syncs(false);
    storage.tables.fail_writes(false);
    target.disk_ails = false;
  });
}

// Promise 2 covers one disk. Another may be damaged only once the first is known to be made good.
void faults::damage(fault kind, node& chosen) {
  damaged_ = damaged_ != nullptr ? damaged_ : &chosen;
  node& target = *damaged_;
  const std::uint64_t number = ++damages_;
  if (kind == fault::flipped_bit && chance_.one_in(3)) {
    world_.trace("the last cut of {} decays, just before a seal", target.name);
    target.storage.decayed = true;
    spoil_last_cut(target.storage.files);
    take_down(any_node(), ending::kill, draw_span());
    return;
  }
  if (kind == fault::flipped_bit) {
    flip_bits(target);
    // A node checks its frames as it starts, and otherwise only as it reads them.
    if (chance_.one_in(2)) {
      take_down(target, ending::kill, draw_span());
    }
    return;
  }
  wipe(target, kind == fault::lost_disk);
  world_.events.in(chance_.spread(200ms, 2s), [this, &target, number, kind] {
    if (!healed_ && kind == fault::wiped_disk) {
      operators_.ask_if_whole(
          target, [this, number] { damaged_ = number == damages_ ? nullptr : damaged_; });
    }
  });
}

void faults::flip_bits(node& target) {
  target.storage.decayed = true;
  const auto tables = target.storage.tables.names();
  if (!tables.empty() && chance_.one_in(4)) {
    const std::string& table = chance_.pick(tables);
    world_.trace("the table {} of {} is corrupted", table, target.name);
    target.storage.tables.corrupt(table);
    return;
  }
  for (std::size_t count = chance_.any_of({1, 3, 20}); count > 0; --count) {
    const auto path = target.storage.files.flip_random_bit(count == 1 ? "" : "journal");
    world_.trace("a bit flips in {} of {}", path.value_or("no file"), target.name);
  }
}

void faults::wipe(node& target, bool declared) {
  target.end(ending::power_cut);
  target.wipe();
  if (declared) {
    world_.events.in(400ms, [&] {
      if (!healed_ && !target.running()) {
        operators_.declare_lost(target);
      }
    });
  }
  for_a_while(draw_span() + (declared ? 500ms : 0ms), [&] { target.start(); });
}

}  // namespace quipu::simulation
