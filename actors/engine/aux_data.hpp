#pragma once

#include <map>

#include "actors/engine/tail_check.hpp"
#include "actors/index/run.hpp"
#include "messages/index.capnp.h"
#include "storage/lru_cache.hpp"

namespace quipu {

/// Records' auxiliary data: cached at the engines, and backed up on the replicas of a shard.
class aux_data {
public:
  struct result {
    read_id read{};
    /// Nothing if a get found none, and empty after a set.
    std::optional<buffer> value;
  };

  aux_data(color_id color, const color_view& view, std::size_t cache_bytes)
      : color_{color}, view_{view}, cache_{cache_bytes} {}

  static error absence() { return {error_code::absent, "the record has no auxiliary data"}; }

  const buffer* cached(const run& record) {
    return cache_.find({record.batch_in(color_), record.index});
  }
  /// In this engine alone.
  void cache(const run& record, std::string_view value);
  void get(read_id read, const run& record, outbox& out);
  void set(read_id read, const run& record, std::string_view value, outbox& out);
  /// A value that was set through another engine.
  void on(wire::Aux::Reader news);
  void on(wire::AuxReply::Reader reply);
  void tick(instant now);

  std::vector<result> take_results() { return std::exchange(results_, {}); }
  void set_budget(std::size_t bytes) { cache_.set_budget(bytes); }
  bool busy() const { return !requests_.empty(); }

private:
  using record_key = std::pair<frame_key, std::uint16_t>;

  struct request {
    record_key record;
    bool is_set = false;
    std::size_t unanswered = 0;
    instant deadline;
  };

  message ask_backups(read_id read, const run& record, std::optional<std::string_view> value,
                      outbox& out);
  void finish(read_id read);

  color_id color_;
  const color_view& view_;
  lru_cache<record_key, buffer> cache_;
  std::map<read_id, request> requests_;
  std::vector<result> results_;
};

}  // namespace quipu
