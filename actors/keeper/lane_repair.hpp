#pragma once

#include "actors/keeper/courier.hpp"
#include "actors/keeper/holdings.hpp"

namespace quipu {

/// Has the courier fetch the live batches that a color's wanted lanes lack, a lane at a time.
class lane_repair {
public:
  lane_repair(journal& frames, request_ids& ids, courier& fetcher)
      : journal_{frames}, ids_{ids}, courier_{fetcher} {}

  void receive(const envelope& mail);
  /// Returns a lane when a pass over it has ended, whether or not it is whole now.
  std::optional<lane> step(const color_duties& duties, const holdings& held, outbox& out);
  /// Something that could not be had may be there now.
  void retry_soon() { retries_.clear(); }

private:
  struct pass {
    lane repaired;
    manifest_query query;
    /// Nothing once the courier has been given the last of the lane.
    std::optional<key_range> remaining;
  };

  struct retry {
    duration wait{};
    instant time;
  };

  void begin_pass(const color_duties& duties, const holdings& held, outbox& out);
  void fetch_missing(const manifest_page& page);

  journal& journal_;
  request_ids& ids_;
  courier& courier_;
  std::optional<pass> pass_;
  std::map<lane, retry> retries_;
};

}  // namespace quipu
