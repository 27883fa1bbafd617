#include "clients/cli/ledger.hpp"

#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu {

std::string ledger::data_of(std::uint64_t number) {
  return fmt::format("record {}", number);
}

void ledger::acknowledged(std::uint64_t number, seqnum seq) {
  if (number != seqnums_.size() || seq <= last()) {
    fault(fmt::format("record {} was acknowledged out of order, at {}", number, raw(seq)));
  }
  seqnums_.push_back(seq);
}

void ledger::saw_tail(seqnum floor, seqnum seen) {
  ++reads_;
  if (seen < floor) {
    fault(
        fmt::format("a latest read ended at {}, after {} was acknowledged", raw(seen), raw(floor)));
  }
}

void ledger::read_back(const record& found) {
  const std::size_t number = read_back_++;
  if (number >= seqnums_.size()) {
    fault(fmt::format("the log has an extra {} at {}", in_quotes(found.data), raw(found.seq)));
  } else if (found.data != data_of(number) || found.seq != seqnums_[number]) {
    fault(fmt::format("record {} was acknowledged at {}, but in its place the log has {} at {}",
                      number, raw(seqnums_[number]), in_quotes(found.data), raw(found.seq)));
  }
}

void ledger::fault(std::string what) {
  if (!fault_) {
    fault_ = std::move(what);
  }
}

result<> ledger::verdict() const {
  if (fault_) {
    return fail(error_code::damaged, *fault_);
  }
  if (read_back_ < seqnums_.size()) {
    return fail(error_code::damaged, fmt::format("the last {} acknowledged records are lost",
                                                 seqnums_.size() - read_back_));
  }
  return {};
}

}  // namespace quipu
