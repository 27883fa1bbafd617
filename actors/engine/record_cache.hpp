#pragma once

#include "actors/engine/fetcher.hpp"
#include "actors/engine/found_records.hpp"
#include "actors/metrics.hpp"

namespace quipu {

/// The batches that have passed through an engine lately, and the way to the rest.
class record_cache {
public:
  enum class gathered : std::uint8_t { all, not_cached, thinned_out };

  record_cache(color_id color, std::size_t bytes, fetcher& fetching, metrics& meters)
      : color_{color}, batches_{bytes}, fetcher_{fetching}, metrics_{meters} {}

  void put(const message& batch);
  /// Moves the records of `runs` into the page, until it is full or a batch is not here.
  gathered gather(std::span<const run>& runs, bool reverse, found_records& page);
  /// Fetches the batch of the first run, and a few that will be needed after it.
  void fetch_ahead(std::span<const run> runs, outbox& out);

  void set_budget(std::size_t bytes) { batches_.set_budget(bytes); }
  std::size_t bytes() const { return batches_.bytes(); }

private:
  color_id color_;
  lru_cache<frame_key, batch_records> batches_;
  fetcher& fetcher_;
  metrics& metrics_;
};

}  // namespace quipu
