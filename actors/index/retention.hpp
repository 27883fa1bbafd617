#pragma once

#include "actors/index/index_work.hpp"

namespace quipu {

/// Works out the trims that the books' retentions call for, a bounded number of books at a time.
class retention_check {
public:
  /// A Submission of trims, perhaps of none.
  message find_expired(index_work& work, log_time now);

private:
  /// The name of the book that the next round starts at.
  std::string resume_;
};

}  // namespace quipu
