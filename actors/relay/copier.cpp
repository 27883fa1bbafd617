#include "actors/relay/copier.hpp"

#include "actors/relay/brokers.hpp"
#include "messages/relay/books.hpp"
#include "messages/validation.hpp"

namespace quipu::relay {
namespace {

constexpr unsigned cursors_between_trims = 64;
/// Enough for the parts that were on their way when the disks filled, but not for a long backlog.
constexpr std::size_t most_reserve_bytes = 4_MiB;

}  // namespace

copier::copier(service_context& context, color_id broker, color_id target,
               prometheus::Counter& parts_copied, std::function<void()> on_change)
    : context_{context},
      broker_{broker},
      target_{target},
      parts_copied_{parts_copied},
      on_change_{std::move(on_change)} {}

template <class Reply, class Handler>
callback<Reply> copier::then(Handler handle) {
  busy_ = true;
  return [this, handle = std::move(handle)](const result<Reply>& reply) {
    busy_ = false;
    reply ? handle(*reply) : start_over(reply.error());
  };
}

void copier::extend(seqnum last, const ticket& seen) {
  if (last > due_) {
    due_ = last;
    due_ticket_ = seen;
    proceed();
  }
}

void copier::proceed() {
  if (busy_ || through_ >= due_) {
    return;
  }
  if (is_gone(context_.routes(), target_)) {
    through_ = due_;
    on_change_();
    return;
  }
  const auto* target = find_color(context_.routes(), target_);
  if (target == nullptr || (target->second.obstacle && !may_use_reserve())) {
    last_failure_ = target != nullptr ? target->second.obstacle->message : "the color is unknown";
    return;
  }
  target_log_ = &context_.log_of(target->first);
  if (!cursor_) {
    find_cursor();
  } else if (cargo_.has_parts() || cargo_.seen() >= due_) {
    write(cargo_.take(manifests_book(broker_, target_)));
  } else {
    read_parts();
  }
}

// Removing a broker is a way out of full disks, and it cannot go until it has been copied.
bool copier::may_use_reserve() const {
  const auto* target = find_color(context_.routes(), target_);
  return target != nullptr && target->second.obstacle &&
         target->second.obstacle->code == error_code::no_space &&
         context_.routes().colors.at(context_.color()).closing &&
         reserve_used_ < most_reserve_bytes;
}

// The guard must name the last record, even if a foreign client put that there.
void copier::find_cursor() {
  const auto on_page = [this](const page& found) {
    if (found.records.empty()) {
      prepare_target();
    } else if (is_of_target(found.ticket)) {
      seqnum through{};
      for (const record& each : found.records) {
        through = std::max(through, cursor_in(each.data).value_or(no_seqnum));
      }
      cargo_ = cargo{through};
      adopt(found.records.front().seq, through);
    }
  };
  target_log_->read(
      {.book = cursors_book(broker_, target_), .reverse = true, .limit = cursors_between_trims},
      context_.now(), then<page>(on_page));
}

// The first Cursor comes with no parts. Its guard would hold in a later color of the same name too.
void copier::prepare_target() {
  target_log_->append({retention{manifests_book(broker_, target_), outcome_lifetime}},
                      context_.now(), then<receipt>([this](const receipt&) { write({}); }));
}

void copier::read_parts() {
  const auto on_page = [this, end = due_](const page& found) {
    std::ranges::for_each(found.records, [&](const record& each) { cargo_.add(each); });
    if (found.records.empty() || cargo_.seen() == end) {
      cargo_.reach(end);
    }
    proceed();
  };
  const seqnum seen = cargo_.seen();
  context_.log().read({.book = parts_book(broker_),
                       .tag = lane_tag(target_),
                       .from = seen == no_seqnum ? std::nullopt : std::optional{after(seen)},
                       .to = due_,
                       .limit = part_records,
                       .consistency = due_ticket_},
                      context_.now(), then<page>(on_page));
}

void copier::write(cargo::load load) {
  const std::string cursors = cursors_book(broker_, target_);
  const auto on_written = [this, before_cursor = load.records.size(), parts = load.parts,
                           through = load.through](const receipt& written) {
    if (is_of_target(written.ticket)) {
      parts_copied_.Increment(static_cast<double>(parts));
      adopt(after(written.seq, before_cursor), through);
    }
  };
  load.records.push_back({cursors, {}, encode_cursor(load.through)});
  const guard unchanged{cursors, {}, cursor_.value_or(no_seqnum)};
  if (cursor_ && cursors_written_++ % cursors_between_trims == 0) {
    target_log_->append({trim{cursors, {}, *cursor_}, {unchanged}}, context_.now(), [](auto&&) {});
  }
  entry copy{
      .action = std::move(load.records), .guards = {unchanged}, .frees_space = may_use_reserve()};
  reserve_used_ += copy.frees_space ? check(copy).value_or(0) : 0;
  target_log_->append(std::move(copy), context_.now(), then<receipt>(on_written));
}

void copier::adopt(seqnum cursor, seqnum through) {
  cursor_ = cursor;
  through_ = through;
  last_failure_.clear();
  on_change_();
  proceed();
}

bool copier::is_of_target(const ticket& given) {
  const bool is = is_from(given, context_.routes().cluster, target_);
  if (!is) {
    start_over({error_code::absent, "another color has taken the name"});
  }
  return is;
}

void copier::start_over(const error& why) {
  last_failure_ = why.message;
  cursor_.reset();
  cargo_ = cargo{};
  on_change_();
}

boost::json::object copier::inspect() const {
  return {{"copied_through", std::to_string(raw(through_))},
          {"due_through", std::to_string(raw(due_))},
          {"trouble", last_failure_}};
}

}  // namespace quipu::relay
