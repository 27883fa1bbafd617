#include "actors/gateway/front/range_reads.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

#include <fmt/compile.h>

#include "actors/gateway/front/reads.hpp"
#include "messages/limits.hpp"
#include "messages/record_json.hpp"
#include "messages/validation.hpp"

namespace quipu {
namespace {

/// A long wait is made of these, so a client that has gone leaves no query behind for long.
constexpr duration wait_slice = std::chrono::seconds{10};
constexpr std::size_t most_reply_bytes = 8_MiB;
/// About what a subscriber that stops reading costs.
constexpr std::size_t event_page_bytes = 32_KiB;

/// Follows a range of records through as many of the engine's pages as it takes.
class cursor : public std::enable_shared_from_this<cursor> {
public:
  cursor(call& asked, query range, std::uint64_t limit, duration wait)
      : asked_{asked.shared_from_this()},
        range_{std::move(range)},
        records_left_{limit},
        wait_left_{wait} {}
  virtual ~cursor() = default;

  void fetch(std::size_t most_records, bool may_wait) {
    if (session* log = asked_->begin()) {
      range_.limit = std::min({records_left_, most_records, limits::page_records});
      range_.wait = may_wait ? std::min(wait_left_, wait_slice) : duration::zero();
      log->read(range_, steady_now(), [self = shared_from_this()](const result<page>& found) {
        found ? self->advance(*found) : self->on_error(found.error());
      });
    }
  }

protected:
  virtual void on_page(const std::vector<record>& records) = 0;
  virtual void on_error(const error& why) = 0;

  call& asked() { return *asked_; }
  std::optional<seqnum> next() const { return range_.from; }
  bool waiting() const { return wait_left_ > duration::zero(); }
  void wait_for(duration wait) { wait_left_ = wait; }

  bool exhausted() const {
    const auto& [from, to] = std::tie(range_.from, range_.to);
    return records_left_ == 0 || !from || (to && (range_.reverse ? from < to : from > to));
  }

private:
  // The first page has met the level that was asked for. The others need only not go back.
  void advance(const page& found) {
    asked_->observe(found.ticket);
    range_.consistency = found.ticket;
    range_.from = found.next;
    records_left_ -= found.records.size();
    wait_left_ -= range_.wait;
    on_page(found.records);
  }

  std::shared_ptr<call> asked_;
  query range_;
  std::uint64_t records_left_;
  duration wait_left_;
};

class json_page : public cursor {
public:
  using cursor::cursor;
  ~json_page() override { all_gathered_bytes -= gathered_bytes_; }

private:
  /// Of the replies that are still being gathered on this thread. Past the limit, they end early.
  static inline thread_local std::size_t all_gathered_bytes = 0;
  static constexpr std::size_t most_gathered_bytes = 64_MiB;

  void on_page(const std::vector<record>& records) override {
    for (const record& each : records) {
      body_.append(count_++ == 0 ? "" : ",").append(record_json(each));
    }
    all_gathered_bytes += body_.size() - std::exchange(gathered_bytes_, body_.size());
    const bool has_room = count_ == 0 || (body_.size() < most_reply_bytes &&
                                          all_gathered_bytes < most_gathered_bytes);
    const bool may_be_more = !records.empty() || (count_ == 0 && waiting());
    if (may_be_more && !exhausted() && has_room) {
      fetch(limits::page_records, count_ == 0);
    } else {
      finish();
    }
  }

  // With records in hand, the error is left for the read that continues from them.
  void on_error(const error& why) override { count_ == 0 ? asked().refuse(why) : finish(); }

  void finish() {
    body_ += next() ? fmt::format(R"(],"next":"{}"}})", raw(*next())) : R"(],"next":null})";
    asked().reply({.body = std::move(body_)});
  }

  std::string body_ = R"({"records":[)";
  std::size_t count_ = 0;
  std::size_t gathered_bytes_ = 0;
};

/// Asks for a page only once the last has been written, and sizes it by the records seen so far.
class event_stream : public cursor {
public:
  event_stream(call& asked, query range, std::uint64_t limit, duration wait)
      : cursor{asked, std::move(range), limit, wait}, longest_silence_{wait} {}

private:
  void on_page(const std::vector<record>& records) override {
    if (!std::exchange(begun_, true)) {
      asked().begin_stream("text/event-stream");
    }
    std::string events = records.empty() ? ": waiting\n\n" : "";
    for (const record& each : records) {
      fmt::format_to(std::back_inserter(events), FMT_COMPILE("id: {}\ndata: {}\n\n"), raw(each.seq),
                     record_json(each));
    }
    if (!records.empty()) {
      const std::size_t fitting = event_page_bytes * records.size() / events.size();
      page_records_ = std::clamp<std::size_t>(fitting, 1, 4 * records.size());
      wait_for(longest_silence_);
    }
    const bool last = exhausted() || (records.empty() && !waiting());
    asked().responder().stream(events, [this, last, alive = shared_from_this()] {
      last ? asked().responder().end_stream() : fetch(page_records_, true);
    });
  }

  void on_error(const error& why) override {
    if (begun_) {
      asked().responder().stream(fmt::format("event: error\ndata: {}\n\n", error_json(why)), {});
      asked().responder().end_stream();
    } else {
      asked().refuse(why);
    }
  }

  duration longest_silence_;
  std::size_t page_records_ = 1;
  bool begun_ = false;
};

query range_of(call& asked, std::string book) {
  query range{.book = std::move(book),
              .tag = asked.tag("tag"),
              .from = asked.option("from", parse_seqnum),
              .to = asked.option("to", parse_seqnum),
              .reverse = asked.flag("reverse"),
              .wait = asked.option("wait", parse_duration).value_or(duration::zero()),
              .consistency = asked.level()};
  asked.require(check(range));
  return range;
}

void stream_records(call& asked, query range, std::optional<std::uint32_t> limit) {
  if (range.reverse) {
    asked.fault("a stream of events cannot run in reverse");
  }
  if (const auto& id = asked.request().last_event_id; id && !id->empty()) {
    const seqnum seen = asked.take(parse_seqnum(*id), "Last-Event-ID");
    range.from = std::max(seen, after(seen));
  }
  const std::uint64_t records = limit ? *limit : std::numeric_limits<std::uint64_t>::max();
  const duration wait = asked.value("wait") ? range.wait : duration::max();
  // The first page does not wait, so the client hears at once that it is subscribed.
  std::make_shared<event_stream>(asked, std::move(range), records, wait)->fetch(1, false);
}

void read_range(call& asked, std::string book) {
  query range = range_of(asked, std::move(book));
  const auto limit = asked.option("limit", parse_limit);
  if (asked.request().wants_events) {
    stream_records(asked, std::move(range), limit);
    return;
  }
  const auto reading =
      std::make_shared<json_page>(asked, range, limit.value_or(range.limit), range.wait);
  reading->fetch(limits::page_records, true);
}

}  // namespace

void read_records(call& asked) {
  read_range(asked, asked.book(asked.path(0)));
}

void read_color(call& asked) {
  const std::string color = asked.path(0);
  asked.require(check_name("color", color));
  asked.set_color(color);
  read_range(asked, std::string{whole_color});
}

}  // namespace quipu
