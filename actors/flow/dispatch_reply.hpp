#pragma once

#include "actors/flow/journal.hpp"
#include "actors/flow/run_cache.hpp"

namespace quipu::flow {

/// The answer to one exchange, which is sent once all that it tells is durable.
class dispatch_reply : public std::enable_shared_from_this<dispatch_reply> {
public:
  /// A delivery that lacks its events.
  struct parcel {
    run_ptr source;
    delivery told;
  };

  dispatch_reply(incoming_call call, journal& decisions, run_cache& runs)
      : call_{std::move(call)}, journal_{decisions}, runs_{runs} {}

  const incoming_call& call() const { return call_; }
  /// It is not sent until each hold has been released. It starts with one.
  void hold() { ++holds_; }
  void release();
  std::size_t holds() const { return holds_; }

  std::vector<parcel> parcels;
  std::vector<std::string> colors;

private:
  void fill();
  void add(result<std::vector<event>> events);

  incoming_call call_;
  journal& journal_;
  run_cache& runs_;
  std::size_t holds_ = 1;
  exchange_reply reply_;
  std::size_t filled_ = 0;
  std::size_t bytes_ = 0;
  bool filling_ = false;
};

}  // namespace quipu::flow
