#include "actors/disk/term_survey.hpp"

#include "messages/frames.hpp"

namespace quipu {

bool term_survey::look_at(const lane& where) {
  for (key_range range = key_range::of(where); range.last.number > 0; --range.last.number) {
    const auto last = journal_.last_in(range);
    if (!last || !*last) {
      return last.has_value();
    }
    const auto frame = read_(**last);
    if (frame && !note(*frame)) {
      break;
    }
    damaged_ |= !frame;
    range.last.number = std::max((*last)->number, 1U);
  }
  return true;
}

bool term_survey::note(const message& frame) {
  // A primary has one cut in flight, so each shows that all before it are committed.
  if (frame.is<wire::Cut>()) {
    committed_ = frame.as<wire::Cut>().getNumber() - 1;
    cuts_.push_back(frame);
    return false;
  }
  const auto batch = frame.as<wire::Batch>();
  committed_ = std::max(committed_, batch.getCommitted());
  if (batch.getCut() <= committed_) {
    return false;
  }
  const message cut = cut_of(batch).value();
  (read_(key_of(cut)) ? cuts_ : torn_).push_back(cut);
  return true;
}

void term_survey::write(wire::TermTail::Builder to) {
  const auto copy = [](auto stored, const std::vector<message>& cuts) {
    for (capnp::uint index = 0; index < stored.size(); ++index) {
      stored.setWithCaveats(index, cuts[index].as<wire::Cut>());
    }
  };
  for (auto* found : {&cuts_, &torn_}) {
    std::erase_if(*found, [&](const message& cut) { return key_of(cut).number <= committed_; });
  }
  to.setCommitted(committed_);
  to.setDamaged(damaged_);
  copy(to.initCuts(cuts_.size()), cuts_);
  copy(to.initTorn(torn_.size()), torn_);
}

}  // namespace quipu
