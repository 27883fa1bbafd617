#include "actors/store/scribe.hpp"

#include "messages/store/chaining.hpp"

namespace quipu::stores {
namespace {

constexpr duration saving_pause = std::chrono::milliseconds{50};
constexpr std::size_t bytes_per_saving = 512_KiB;
constexpr std::size_t most_unsaved_bytes = 8_MiB;

std::size_t cost_of(const view& state) {
  return state.bytes() + 1_KiB;
}

bool needs_snapshot(const view& state, const settings& wanted) {
  return wanted.snapshot_every != 0 && state.patches - state.saved >= wanted.snapshot_every;
}

}  // namespace

void scribe::note(const shared_store& store, const std::string& key, const view& state) {
  const settings& wanted = store->info().settings;
  const bool is_durable = needs_snapshot(state, wanted);
  const std::string name = store->cache_name(key);
  if (const auto noted = unsaved_.find(name); noted != unsaved_.end()) {
    if (state.tail > noted->second.state.tail) {
      unsaved_bytes_ += cost_of(state) - cost_of(noted->second.state);
      noted->second.state = state;
    }
  } else if (is_durable
                 ? unsaved_bytes_ < most_unsaved_bytes
                 : wanted.views != view_policy::none && unsaved_bytes_ < most_unsaved_bytes / 2) {
    unsaved_.emplace(name, unsaved{store, key, state});
    order_.push_back(name);
    unsaved_bytes_ += cost_of(state);
    save_soon();
  }
}

void scribe::save_soon() {
  if (!order_.empty() && !std::exchange(saving_, true)) {
    around_.context.at(around_.context.now() + saving_pause, [this] { save_some(); });
  }
}

void scribe::save_some() {
  std::vector<unsaved> taken;
  for (std::size_t bytes = 0; !order_.empty() && bytes < bytes_per_saving; order_.pop_front()) {
    taken.push_back(std::move(unsaved_.extract(order_.front()).mapped()));
    bytes += cost_of(taken.back().state);
    unsaved_bytes_ -= cost_of(taken.back().state);
  }
  const auto save_one = [&](std::size_t index, callback<void> done) {
    taken[index].store->refresh(or_fail<void>(
        std::move(done), [this, noted = taken[index]](auto saved) { save(noted, saved); }));
  };
  all_of(taken.size(), save_one, [this](const result<>& /*best_effort*/) {
    saving_ = false;
    save_soon();
  });
}

void scribe::save(const unsaved& noted, const callback<void>& done) const {
  const settings& wanted = noted.store->info().settings;
  if (needs_snapshot(noted.state, wanted)) {
    return write_snapshot(*noted.store, noted.key, noted.state, false, done);
  }
  session& log = around_.context.log();
  log.aux({noted.store->book, noted.state.tail, view_data(noted.state), log.position(),
           wanted.views == view_policy::backed_up},
          around_.context.now(), [done](const result<aux_value>& /*best_effort*/) { done({}); });
}

void write_snapshot(known_store& store, std::string_view key, const view& state, bool frees_space,
                    callback<void> done) {
  if (const auto kept = store.check_kept(state.through); !kept) {
    return done(kept);
  }
  grounds& around = store.around;
  entry snapshot = snapshot_entry(store.name, key, state, store.info());
  snapshot.frees_space = frees_space;
  around.append(std::move(snapshot), or_fail<void>(std::move(done), [&around](auto appended) {
                  ++around.snapshots;
                  around.snapshots_total.Increment();
                  appended({});
                }));
}

}  // namespace quipu::stores
