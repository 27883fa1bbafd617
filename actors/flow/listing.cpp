#include "actors/flow/listing.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

/// Bounds the time that one page takes when few runs have the status.
constexpr std::size_t most_scanned = 20'000;

/// The last run that a listing has passed.
struct cursor {
  /// `pending` stands for all that are unfinished.
  run_status phase = run_status::pending;
  seqnum record{};
  std::uint32_t count_in_record = 0;
  std::string id;

  std::string text() const {
    return absl::WebSafeBase64Escape(
        fmt::format("{} {} {} {}", name_of(phase), raw(record), count_in_record, id));
  }

  static result<cursor> parse(const std::string& text) {
    std::string plain;
    absl::WebSafeBase64Unescape(text, &plain);
    const std::vector<std::string> parts = absl::StrSplit(plain, absl::MaxSplits(' ', 3));
    std::uint32_t count = 0;
    if (parts.size() == 4 && parse_status(parts[0]) && parse_seqnum(parts[1]) &&
        absl::SimpleAtoi(parts[2], &count)) {
      return cursor{*parse_status(parts[0]), *parse_seqnum(parts[1]), count, parts[3]};
    }
    return fail(error_code::invalid, in_quotes(text) + " is not the 'next' of an earlier page");
  }
};

class lister : public std::enable_shared_from_this<lister> {
public:
  lister(tenure& term, run_query asked, cursor start, callback<run_list> done)
      : tenure_{term}, asked_{std::move(asked)}, at_{std::move(start)}, done_{std::move(done)} {}

  void list_unfinished(const table& rows) {
    if (is_final(at_.phase)) {
      return list_finished();
    }
    std::size_t scanned = 0;
    const bool is_wanted = !asked_.status || !is_final(*asked_.status);
    for (const auto& [tag, value] :
         rows.scan(run_tag(asked_.flow, ""), run_tag(asked_.flow, at_.id))) {
      if (!is_wanted) {
        break;
      }
      if (is_full() || ++scanned > most_scanned) {
        return pause();
      }
      at_.id = id_in(tag);
      if (const auto* each = std::get_if<run_row>(&value); each != nullptr && wants(each->status)) {
        found_.runs.push_back({at_.id, each->status});
      }
    }
    at_ = {run_status::done};
    list_finished();
  }

private:
  bool wants(run_status status) const { return !asked_.status || asked_.status == status; }
  bool is_full() const { return found_.runs.size() == asked_.limit; }

  void pause() {
    found_.next = at_.text();
    done_(std::move(found_));
  }

  void list_finished() {
    if (!wants(at_.phase)) {
      return next_phase();
    }
    tenure_.read(
        ended_tag(asked_.flow, at_.phase),
        at_.record == no_seqnum ? std::nullopt : std::optional{at_.record},
        [this](const record& each) { return take(each); },
        [self = shared_from_this()](const result<>& read) { self->after_reading(read); });
  }

  bool take(const record& ended) {
    const std::vector<std::string> ids = ended_in(ended.data);
    for (std::uint32_t index = ended.seq == at_.record ? at_.count_in_record : 0;
         index < ids.size(); ++index) {
      if (is_full()) {
        has_more_ = true;
        return false;
      }
      found_.runs.push_back({ids[index], at_.phase});
      at_ = {at_.phase, ended.seq, index + 1};
    }
    return true;
  }

  void after_reading(const result<>& read) {
    if (read) {
      has_more_ ? pause() : next_phase();
    } else if (read.error().code == error_code::trimmed && at_.record != no_seqnum) {
      // All that had been listed has been collected since.
      at_ = {at_.phase};
      list_finished();
    } else {
      done_(fail(read.error()));
    }
  }

  void next_phase() {
    if (at_.phase == run_status::cancelled) {
      return done_(std::move(found_));
    }
    at_ = {after(at_.phase)};
    list_finished();
  }

  tenure& tenure_;
  run_query asked_;
  cursor at_;
  callback<run_list> done_;
  run_list found_;
  bool has_more_ = false;
};

}  // namespace

void list_runs(tenure& term, const table& rows, const run_query& asked, callback<run_list> done) {
  auto start = asked.after.empty() ? cursor{} : cursor::parse(asked.after);
  if (!start) {
    return done(fail(std::move(start.error())));
  }
  std::make_shared<lister>(term, asked, std::move(*start), std::move(done))->list_unfinished(rows);
}

}  // namespace quipu::flow
