#pragma once

#include <deque>
#include <map>

#include "actors/keeper/pacing.hpp"
#include "actors/keeper/thinning.hpp"
#include "actors/metrics.hpp"
#include "storage/journal.hpp"

namespace quipu {

struct wanted_frame {
  /// Of a cut, or of a batch whose live records are not known, only the key.
  live_batch batch;
  bool thinned_will_do = false;
};

/// Copies frames from other nodes' journals into this one's, at a bounded rate. It gives up on a
/// frame once every source has lacked it or kept silent.
class courier {
public:
  courier(journal& frames, request_ids& ids, metrics& counters, std::size_t bytes_per_second)
      : journal_{frames}, ids_{ids}, metrics_{counters}, bytes_per_second_{bytes_per_second} {}

  void set_sources(std::vector<node_id> sources) { sources_ = std::move(sources); }
  const std::vector<node_id>& sources() const { return sources_; }
  bool idle() const { return wanted_.empty(); }
  std::uint64_t copied() const { return copied_; }

  /// Takes frames in order of key, and only while it is idle.
  void fetch(const std::vector<wanted_frame>& frames);
  void receive(const envelope& mail);
  void step(outbox& out);

private:
  struct request {
    std::uint64_t id = 0;
    node_id source{};
    instant sent;
    /// Of the frames at the front of `wanted_`.
    std::uint32_t count = 0;
    std::map<frame_key, frame> arrived;
    std::size_t arrived_bytes = 0;
    bool answered = false;
  };

  void ask(outbox& out);
  void accept(const message& copy);
  void conclude(outbox& out);
  void try_next_source();
  result<> store(const std::map<frame_key, frame>& arrived);

  journal& journal_;
  request_ids& ids_;
  metrics& metrics_;
  std::size_t bytes_per_second_;
  std::vector<node_id> sources_;
  std::deque<wanted_frame> wanted_;
  std::optional<request> request_;
  instant not_before_{};
  /// Picks the source, which stays the same for as long as it delivers.
  std::size_t turn_ = 0;
  /// How many sources have not supplied the first wanted frame.
  std::size_t misses_ = 0;
  std::uint64_t copied_ = 0;
};

}  // namespace quipu
