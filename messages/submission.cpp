#include "messages/submission.hpp"

#include <xxhash.h>

namespace quipu {
namespace {

const std::vector<new_record>& records_of(const entry& request) {
  static const std::vector<new_record> none;
  const auto* records = std::get_if<std::vector<new_record>>(&request.action);
  return records != nullptr ? *records : none;
}

void write_trim(wire::Trim::Builder to, const trim& from) {
  to.setBook(as_text(from.book));
  to.setTag(as_text(from.tag));
  to.setBefore(raw(from.before));
}

void write_action(wire::Entry::Builder to, const entry& request) {
  if (const auto* cut_back = std::get_if<trim>(&request.action)) {
    write_trim(to.initTrim(), *cut_back);
  } else if (const auto* trims = std::get_if<std::vector<trim>>(&request.action)) {
    write_each(to.initTrims(trims->size()), *trims, write_trim);
  } else if (const auto* kept = std::get_if<retention>(&request.action)) {
    auto stored = to.initRetain();
    stored.setBook(as_text(kept->book));
    stored.setMaxAge(kept->max_age.count());
    stored.setMaxBytes(kept->max_bytes);
  } else if (const auto* deletion = std::get_if<book_deletion>(&request.action)) {
    to.setDeleteBook(as_text(deletion->book));
  } else {
    to.setAppend(record_count(request));
  }
}

/// Chains the hash of each field into the next, so that no two fields can run together.
class fingerprint {
public:
  void add(std::string_view text) { value = XXH3_64bits_withSeed(text.data(), text.size(), value); }
  void add(std::uint64_t number) { add(std::to_string(number)); }

  template <class... Fields>
  void add_all(const Fields&... fields) {
    (add(fields), ...);
  }

  std::uint64_t value = 0;
};

std::uint64_t fingerprint_of(const entry& request) {
  fingerprint print;
  print.add_all(request.action.index(), request.guards.size(),
                raw(request.deadline.value_or(log_time{})));
  for (const guard& each : request.guards) {
    print.add_all(each.book, each.tag, raw(each.last));
  }
  for (const new_record& each : records_of(request)) {
    print.add_all(each.book, each.data, each.tags.size());
    for (const std::string& tag : each.tags) {
      print.add(tag);
    }
  }
  for (const trim& each : trims_of(request)) {
    print.add_all(each.book, each.tag, raw(each.before));
  }
  if (const auto* kept = std::get_if<retention>(&request.action)) {
    print.add_all(kept->book, kept->max_age.count(), kept->max_bytes);
  } else if (const auto* deletion = std::get_if<book_deletion>(&request.action)) {
    print.add(deletion->book);
  }
  return print.value;
}

void write_conditions(wire::Entry::Builder to, const entry& request) {
  if (request.guards.empty() && !request.deadline && request.idempotency_key.empty()) {
    return;
  }
  auto conditions = to.initConditions();
  auto guards = conditions.initGuards(request.guards.size());
  for (capnp::uint index = 0; index < guards.size(); ++index) {
    guards[index].setBook(as_text(request.guards[index].book));
    guards[index].setTag(as_text(request.guards[index].tag));
    guards[index].setLast(raw(request.guards[index].last));
  }
  if (request.deadline) {
    // Zero would mean no deadline.
    conditions.setDeadline(std::max<std::int64_t>(raw(*request.deadline), 1));
  }
  if (!request.idempotency_key.empty()) {
    conditions.setKey(as_text(request.idempotency_key));
    conditions.setFingerprint(request.fingerprint ? *request.fingerprint : fingerprint_of(request));
    conditions.setKeyNeedsAcceptance(request.key_needs_acceptance);
  }
}

void write_head(wire::Record::Builder to, const new_record& from, std::size_t offset) {
  to.setBook(as_text(from.book));
  to.setOffset(offset);
  to.setSize(from.data.size());
  auto tags = to.initTags(from.tags.size());
  for (capnp::uint index = 0; index < tags.size(); ++index) {
    tags.set(index, as_text(from.tags[index]));
  }
}

void write_records(wire::Submission::Builder to, const std::vector<const new_record*>& records) {
  auto heads = to.initRecords(records.size());
  std::size_t offset = 0;
  for (capnp::uint index = 0; index < heads.size(); ++index) {
    write_head(heads[index], *records[index], offset);
    offset += records[index]->data.size();
  }
  char* body = to.initBodies(offset).asChars().begin();
  for (const new_record* each : records) {
    body = std::copy(each->data.begin(), each->data.end(), body);
  }
}

}  // namespace

message submission_of(const writer_turn& turn, const std::vector<const entry*>& entries,
                      std::size_t bytes) {
  draft<wire::Submission> submission{bytes};
  submission->setWriter(raw(turn.writer));
  submission->setFirstCounter(turn.first_counter);
  submission->setSeen(turn.seen);
  auto stored = submission->initEntries(entries.size());
  std::vector<const new_record*> records;
  records.reserve(entries.size());
  for (capnp::uint index = 0; index < stored.size(); ++index) {
    write_action(stored[index], *entries[index]);
    write_conditions(stored[index], *entries[index]);
    for (const new_record& each : records_of(*entries[index])) {
      records.push_back(&each);
    }
  }
  write_records(*submission, records);
  return submission.done();
}

message enrollment() {
  draft<wire::Submission> submission;
  submission->initEntries(1)[0].setEnroll();
  return submission.done();
}

std::size_t record_count(const entry& request) {
  return records_of(request).size();
}

std::span<const trim> trims_of(const entry& request) {
  if (const auto* only = std::get_if<trim>(&request.action)) {
    return {only, 1};
  }
  const auto* trims = std::get_if<std::vector<trim>>(&request.action);
  return trims != nullptr ? std::span{*trims} : std::span<const trim>{};
}

std::vector<wire::Trim::Reader> trims_of(wire::Entry::Reader stored) {
  if (stored.isTrims()) {
    return vector_of<wire::Trim::Reader>(stored.getTrims());
  }
  return stored.isTrim() ? std::vector{stored.getTrim()} : std::vector<wire::Trim::Reader>{};
}

}  // namespace quipu
