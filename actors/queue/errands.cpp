#include "actors/queue/errands.hpp"

namespace quipu::queues {

template <class T>
callback<T> errands::counted(std::function<void(T&)> take) {
  ++open_;
  return [this, take = std::move(take)](result<T> outcome) {
    if (!outcome) {
      failure_ = std::move(outcome.error());
    } else if (!failure_) {
      take(*outcome);
    }
    --open_;
    go_on();
  };
}

void errands::read(query range, std::function<void(page&)> take) {
  // A cursor that has never moved has missed nothing, even if a purge has trimmed its stream.
  if (range.from == no_seqnum) {
    range.from.reset();
  }
  range.book = book_;
  range.consistency = level_;
  world_.log().read(std::move(range), world_.now(), counted(std::move(take)));
}

void errands::read_pages(query range, std::uint64_t most, std::function<void(page&)> take) {
  if (most == 0 || range.from > range.to) {
    return;
  }
  range.limit = std::min<std::uint64_t>(most, limits::page_records);
  read(range, [this, range, most, take = std::move(take)](page& found) mutable {
    const std::size_t count = found.records.size();
    range.from = found.next;
    take(found);
    if (count != 0) {
      read_pages(std::move(range), most - count, std::move(take));
    }
  });
}

void errands::tags(tag_query asked, std::function<void(tag_list&)> take) {
  asked.book = book_;
  asked.consistency = level_;
  world_.log().tags(std::move(asked), world_.now(), counted(std::move(take)));
}

void errands::append(entry request, std::function<void(receipt&)> take) {
  world_.log().append(std::move(request), world_.now(), counted(std::move(take)));
}

void errands::then(std::function<void()> next) {
  next_ = std::move(next);
  go_on();
}

void errands::go_on() {
  if (open_ != 0 || !next_) {
    return;
  }
  const auto next = std::exchange(next_, {});
  if (const auto why = std::exchange(failure_, {})) {
    on_failure_(*why);
  } else {
    next();
  }
}

}  // namespace quipu::queues
