#pragma once

#include "actors/store/grounds.hpp"

namespace quipu::stores {

/// Brings the service's position up to what calls need. Those of one step share a query.
class admission {
public:
  explicit admission(grounds& shared) : around_{shared} {}

  /// Fails if the log has not reached `least`.
  void admit(const consistency& level, seqnum least, callback<void> done);
  void send_queries();
  /// One query, which only moves the position.
  void catch_up(consistency level, callback<void> done) const;

private:
  struct applicant {
    seqnum least{};
    callback<void> done;
  };

  void send(std::vector<applicant>& line, bool is_latest);

  grounds& around_;
  /// For what the engine has applied, and for the latest.
  std::vector<applicant> local_;
  std::vector<applicant> latest_;
};

}  // namespace quipu::stores
