#include "actors/flow/reaper.hpp"

#include "actors/flow/settings.hpp"

namespace quipu::flow {
namespace {

constexpr duration least_round_pause = std::chrono::seconds{1};
/// Bounds the wait, so that a step of log time is noticed.
constexpr duration longest_round_pause = std::chrono::hours{1};
/// An entry ends with the record of endings that takes it past either.
constexpr std::size_t trims_at_once = 1024;
constexpr std::size_t trim_tag_bytes = 256_KiB;

}  // namespace

void reaper::look_by(log_time time) {
  if (time >= next_round_) {
    return;
  }
  next_round_ = time;
  if (!looking_) {
    const duration pause = std::clamp(time - tenure_.now(), least_round_pause, longest_round_pause);
    alarm_.set(tenure_.context().now() + pause, [this] {
      looking_ = true;
      next_round_ = never;
      look("");
    });
  }
}

void reaper::note_ending(std::string_view flow) {
  look_by(tenure_.now() + retention_of(table_, flow));
}

log_time reaper::expiry_of(const std::string& tag, log_time ended) const {
  return ended + retention_of(table_, flow_in(tag));
}

void reaper::look(const std::string& after_tag) {
  const tag_query listing{.book = runs_book,
                          .prefix = std::string{ended_prefix},
                          .after = after_tag,
                          .consistency = tenure_.log().position()};
  tenure_.log().tags(listing, tenure_.context().now(),
                     tenure_.guarded([this](result<tag_list> found) {
                       found ? take_tags(std::move(found->tags), 0, found->more) : end_round(false);
                     }));
}

void reaper::take_tags(std::vector<tag_info> tags, std::size_t next, bool more) {
  for (; next < tags.size(); ++next) {
    const log_time expiry = expiry_of(tags[next].name, tags[next].first_time);
    if (expiry <= tenure_.now()) {
      const std::string tag = tags[next].name;
      return collect(
          tag, [this, tags = std::move(tags), next, more] { take_tags(tags, next + 1, more); });
    }
    look_by(expiry);
  }
  more && !tags.empty() ? look(tags.back().name) : end_round(true);
}

// The fence keeps a stale steward from trimming by a retention that has been raised.
void reaper::collect(const std::string& tag, std::function<void()> then) {
  const auto trims = std::make_shared<std::vector<trim>>();
  const auto take = [this, tag, trims, bytes = std::size_t{0}](const record& ended) mutable {
    if (const log_time expiry = expiry_of(tag, ended.time); expiry > tenure_.now()) {
      look_by(expiry);
      return false;
    }
    for (const std::string& id : ended_in(ended.data)) {
      bytes += trims->emplace_back(runs_book, run_tag(flow_in(tag), id), ended.seq).tag.size();
    }
    trims->push_back({runs_book, tag, after(ended.seq)});
    return trims->size() < trims_at_once && bytes < trim_tag_bytes;
  };
  tenure_.read(
      tag, std::nullopt, take, [this, tag, trims, then = std::move(then)](const result<>& read) {
        if (!read || trims->empty()) {
          return read ? then() : end_round(false);
        }
        tenure_.log().append({std::move(*trims), {{runs_book, fence_tag, tenure_.fence()}}},
                             tenure_.context().now(),
                             tenure_.guarded([this, tag, then](const result<receipt>& trimmed) {
                               trimmed ? collect(tag, then) : end_round(false);
                             }));
      });
}

void reaper::end_round(bool went_well) {
  looking_ = false;
  const log_time next = std::exchange(next_round_, never);
  look_by(went_well ? next : tenure_.now());
}

}  // namespace quipu::flow
