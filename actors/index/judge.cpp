#include "actors/index/judge.hpp"

#include "messages/limits.hpp"
#include "messages/submission.hpp"

namespace quipu {
namespace {

outcome outcome_from(wire::Outcome::Reader stored) {
  return {stored.getVerdict(), stored.getGuard(), seqnum{stored.getSeq()},
          log_time_at(stored.getTime()), stored.getRepeated()};
}

std::string key_row(wire::Conditions::Reader conditions) {
  return row_key(row_kind::key, view_of(conditions.getKey()));
}

std::string key_value(wire::Conditions::Reader conditions, const outcome& verdict) {
  draft<wire::KeyRow> row;
  row->setFingerprint(conditions.getFingerprint());
  write(row->initOutcome(), verdict);
  return judged_value(verdict.time + limits::key_lifetime, row.done());
}

// A user's record is owned by its book. A library's is owned by its first tag, if it has one.
void add_to_streams(log_index& index, wire::Record::Reader record, run place) {
  const auto book = view_of(record.getBook());
  const auto tags = record.getTags();
  const bool is_users = !is_library_book(book);
  if (is_users) {
    index.add(whole_color, {}, place);
  }
  place.owns = is_users || tags.size() == 0;
  index.add(book, {}, place);
  place.owns = !place.owns;
  for (const auto tag : tags) {
    index.add(book, view_of(tag), place);
    place.owns = false;
  }
}

}  // namespace

void write(wire::Outcome::Builder to, const outcome& from) {
  to.setVerdict(from.verdict);
  to.setGuard(from.guard);
  to.setSeq(raw(from.seq));
  to.setTime(raw(from.time));
  to.setRepeated(from.repeated);
}

std::optional<outcome> repeat_of(std::string_view row, std::uint64_t fingerprint, log_time now) {
  if (row.empty() || expiry_of(row) <= now) {
    return std::nullopt;
  }
  const message body = body_of<wire::KeyRow>(row);
  if (body.as<wire::KeyRow>().getFingerprint() != fingerprint) {
    return outcome{wire::Verdict::KEY_REUSED};
  }
  outcome first = outcome_from(body.as<wire::KeyRow>().getOutcome());
  first.repeated = true;
  return first;
}

void judge::prepare(wire::Batch::Reader batch) {
  for (const auto submission : batch.getSubmissions()) {
    const writer_id writer{submission.getWriter()};
    if (writer != writer_id{} && !writers_.contains(writer)) {
      index_.row(row_key(row_kind::writer, writer));
    }
    for (const auto entry : submission.getEntries()) {
      if (entry.hasConditions() || !entry.isAppend()) {
        gather(entry, {});
      }
    }
  }
}

bool judge::proceed(hearing& batch, mark& at) {
  const auto submissions = batch.batch.as<wire::Batch>().getSubmissions();
  for (; batch.submission < submissions.size(); ++batch.submission) {
    if (!judge_submission(batch, submissions[batch.submission], at)) {
      return false;
    }
    batch.entry = 0;
    batch.record = 0;
  }
  return true;
}

bool judge::judge_submission(hearing& batch, wire::Submission::Reader submission, mark& at) {
  // No writer's entries are all in turn, as if it were always new.
  writer_state nobody{.first = submission.getFirstCounter() + batch.entry};
  const writer_id id{submission.getWriter()};
  const auto found = id == writer_id{} ? &nobody : find_writer(id, batch.time);
  if (!found) {
    return false;
  }
  writer_state* const writer = *found;
  if (writer != nullptr) {
    writer->forget_below(submission.getSeen());
  }
  const frame_key key = key_of(batch.batch);
  const auto records = submission.getRecords();
  for (const auto entries = submission.getEntries(); batch.entry < entries.size(); ++batch.entry) {
    const auto entry = entries[batch.entry];
    auto verdict = writer != nullptr ? writer->recall(submission.getFirstCounter() + batch.entry)
                                     : outcome{wire::Verdict::UNKNOWN_WRITER};
    if (!verdict) {
      const run place{after(at.position()),
                      batch.time,
                      key.number,
                      0,
                      static_cast<std::uint16_t>(batch.index),
                      1,
                      key.lane.shard};
      verdict = judge_entry({entry, records, batch.record, place});
      if (!verdict) {
        return false;
      }
      writer->outcomes.push_back(*verdict);
    }
    const std::uint32_t count = entry.isAppend() ? entry.getAppend() : 0;
    batch.outcomes.push_back(*verdict);
    batch.record += count;
    batch.index += count;
    at.counter += std::max(count, 1U);
  }
  return true;
}

void judge::writer_state::forget_below(std::uint64_t seen) {
  for (; first < seen && !outcomes.empty(); ++first) {
    outcomes.pop_front();
  }
}

std::optional<outcome> judge::writer_state::recall(std::uint64_t counter) const {
  const std::uint64_t turn = counter - first;
  if (turn == outcomes.size()) {
    return std::nullopt;
  }
  return turn < outcomes.size() ? outcomes[turn] : outcome{wire::Verdict::OUT_OF_TURN};
}

std::optional<outcome> judge::judge_entry(const placed_entry& placed) {
  const run& place = placed.place;
  outcome verdict{wire::Verdict::ACCEPTED, 0, place.first, place.time};
  if (placed.entry.isAppend() && !placed.entry.hasConditions()) {
    add_records(placed);
    return verdict;
  }
  const auto facts = gather(placed.entry, place.time);
  if (!facts) {
    return std::nullopt;
  }
  const auto conditions = placed.entry.getConditions();
  if (facts->repeat) {
    return facts->repeat;
  }
  if (conditions.getDeadline() != 0 && raw(place.time) > conditions.getDeadline()) {
    verdict.verdict = wire::Verdict::LATE;
  } else if (facts->objection) {
    verdict = *facts->objection;
  } else {
    apply(placed, facts->drops);
  }
  if (conditions.getKey().size() != 0 &&
      (verdict.verdict == wire::Verdict::ACCEPTED || !conditions.getKeyNeedsAcceptance())) {
    index_.set_row(key_row(conditions), key_value(conditions, verdict));
  }
  return verdict;
}

// Goes on after a miss, so that one load brings all that is missing.
auto judge::gather(wire::Entry::Reader entry, log_time now) -> std::optional<evidence> {
  evidence facts;
  bool complete = gather_drops(entry, facts.drops);
  const auto conditions = entry.getConditions();
  if (conditions.getKey().size() != 0) {
    const auto earlier = index_.row(key_row(conditions));
    complete = complete && earlier;
    facts.repeat = repeat_of(earlier.value_or(""), conditions.getFingerprint(), now);
  }
  std::uint16_t position = 0;
  for (const auto guard : conditions.getGuards()) {
    const auto last =
        index_.last_record(view_of(guard.getBook()), view_of(guard.getTag()), max_seqnum);
    complete = complete && last;
    if (last && raw(*last) != guard.getLast() && !facts.objection) {
      facts.objection = {wire::Verdict::GUARD_FAILED, position, *last, now};
    }
    ++position;
  }
  return complete ? std::optional{std::move(facts)} : std::nullopt;
}

bool judge::gather_drops(wire::Entry::Reader entry, std::vector<seqnum>& drops) {
  bool complete = true;
  const auto note = [&](std::optional<seqnum> last) {
    complete = complete && last;
    drops.push_back(last.value_or(no_seqnum));
  };
  if (entry.isDeleteBook()) {
    note(last_written(view_of(entry.getDeleteBook())));
  }
  for (const auto trim : trims_of(entry)) {
    note(last_dropped(trim));
  }
  return complete;
}

std::optional<seqnum> judge::last_written(std::string_view book) {
  search walk{.book = book, .from = max_seqnum, .reverse = true};
  if (!index_.advance(walk)) {
    return std::nullopt;
  }
  return walk.found.empty() ? *walk.trimmed : walk.found.front().first;
}

std::optional<seqnum> judge::last_dropped(wire::Trim::Reader trim) {
  if (trim.getBefore() == 0) {
    return no_seqnum;
  }
  const auto book = view_of(trim.getBook());
  const auto last = index_.last_record(book, view_of(trim.getTag()), seqnum{trim.getBefore() - 1});
  if (trim.getPolicy() == 0) {
    return last;
  }
  const auto policy = index_.row(row_key(row_kind::retention, book));
  if (!policy || !last) {
    return std::nullopt;
  }
  const bool stands =
      !policy->empty() &&
      body_of<wire::RetentionRow>(*policy).as<wire::RetentionRow>().getSeq() == trim.getPolicy();
  return stands ? *last : no_seqnum;
}

void judge::add_records(const placed_entry& placed) {
  run place = placed.place;
  for (std::uint32_t offset = 0; offset < placed.entry.getAppend(); ++offset) {
    const auto record = placed.records[placed.first_record + offset];
    place.bytes = record.getSize();
    add_to_streams(index_, record, place);
    place.first = after(place.first);
    ++place.index;
  }
  records_added_ += placed.entry.getAppend();
}

void judge::apply(const placed_entry& placed, const std::vector<seqnum>& drops) {
  const auto entry = placed.entry;
  const run& place = placed.place;
  if (entry.isAppend()) {
    add_records(placed);
  } else if (entry.isEnroll()) {
    writers_[writer_id{raw(place.first)}].expiry = place.time + limits::writer_lifetime;
  } else if (entry.isRetain()) {
    set_retention(entry.getRetain(), place.first);
  } else if (entry.isDeleteBook()) {
    delete_book(view_of(entry.getDeleteBook()), drops.front());
  }
  auto last = drops.begin();
  for (const auto trim : trims_of(entry)) {
    if (const seqnum through = *last++; through != no_seqnum) {
      index_.trim(view_of(trim.getBook()), view_of(trim.getTag()), through, false);
    }
  }
}

void judge::delete_book(std::string_view book, seqnum last) {
  index_.set_row(row_key(row_kind::retention, book), {});
  index_.trim(book, {}, last, true);
  index_.trim(book, floor_tag(book), last, false);
}

void judge::set_retention(wire::Retention::Reader retention, seqnum seq) {
  draft<wire::RetentionRow> row{limits::name_bytes};
  row->setSeq(raw(seq));
  row->setRetention(retention);
  const bool limits_any = retention.getMaxAge() != 0 || retention.getMaxBytes() != 0;
  index_.set_row(row_key(row_kind::retention, view_of(retention.getBook())),
                 limits_any ? judged_value(log_time::max(), row.done()) : "");
}

auto judge::find_writer(writer_id id, log_time now) -> std::optional<writer_state*> {
  auto found = writers_.find(id);
  if (found == writers_.end()) {
    const auto value = index_.row(row_key(row_kind::writer, id));
    if (!value || value->empty()) {
      return value ? std::optional<writer_state*>{nullptr} : std::nullopt;
    }
    const message row = body_of<wire::WriterRow>(*value);
    writer_state saved{row.as<wire::WriterRow>().getFirst(), {}, expiry_of(*value)};
    for (const auto each : row.as<wire::WriterRow>().getOutcomes()) {
      saved.outcomes.push_back(outcome_from(each));
    }
    found = writers_.emplace(id, std::move(saved)).first;
  }
  if (found->second.expiry <= now) {
    return nullptr;
  }
  found->second.expiry = now + limits::writer_lifetime;
  return &found->second;
}

void judge::save_writers() {
  for (const auto& [id, writer] : std::exchange(writers_, {})) {
    draft<wire::WriterRow> row{writer.outcomes.size() * sizeof(outcome)};
    row->setFirst(writer.first);
    write_each(row->initOutcomes(writer.outcomes.size()), writer.outcomes,
               [](auto stored, const outcome& each) { write(stored, each); });
    index_.set_row(row_key(row_kind::writer, id), judged_value(writer.expiry, row.done()));
  }
}

}  // namespace quipu
