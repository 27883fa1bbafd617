#include "tests/simulation/checks/model.hpp"

#include <set>

#include "messages/library.hpp"

namespace quipu::simulation {
namespace {

new_record record_from(wire::Record::Reader head, std::string_view bodies) {
  new_record copy{head.getBook(), {}, std::string{bodies.substr(head.getOffset(), head.getSize())}};
  for (const auto tag : head.getTags()) {
    copy.tags.push_back(tag);
  }
  return copy;
}

}  // namespace

model::model(const ledger& wire, color_id color) {
  std::map<lane, std::uint32_t> ordered;
  for (const ledger::proposed_cut* each : wire.committed_cuts(color)) {
    const auto cut = each->cut.as<wire::Cut>();
    position_ = std::max(position_, make_seqnum(term_id{cut.getTerm()}, 0));
    std::vector<std::uint32_t> progress = vector_of<std::uint32_t>(cut.getProgress());
    if (progress.empty()) {
      progress.resize(cut.getShard());
      progress.push_back(cut.getBatch());
    }
    for (std::uint16_t shard = 0; shard < std::ssize(progress); ++shard) {
      const lane batches{color, term_id{cut.getTerm()}, shard_id{shard}};
      for (std::uint32_t& number = ordered[batches]; number < progress[shard];) {
        const auto submissions = wire.batch({batches, ++number}).as<wire::Batch>().getSubmissions();
        position_ = after(position_, submissions.size() == 0 ? 1 : 0);
        for (const auto submission : submissions) {
          follow(submission, *each);
        }
      }
    }
  }
}

void model::follow(wire::Submission::Reader submission, const ledger::proposed_cut& cut) {
  const log_time time = log_time_at(cut.cut.as<wire::Cut>().getTime());
  std::uint64_t counter = submission.getFirstCounter();
  capnp::uint head = 0;
  for (const auto entry : submission.getEntries()) {
    logged_entry next{entry, {}, after(position_), time, &cut};
    while (entry.isAppend() && next.records.size() < entry.getAppend()) {
      next.records.push_back(
          record_from(submission.getRecords()[head++], view_of(submission.getBodies())));
    }
    position_ = after(position_, std::max<std::size_t>(next.records.size(), 1));
    logged_entry& logged = entries_[position_] = std::move(next);
    if (!takes_turn(writer_id{submission.getWriter()}, counter++, time)) {
      ++repeats_;
      continue;
    }
    const judgement verdict = judge(logged);
    if (const auto id =
            logged.records.empty() ? std::nullopt : id_of(logged.records.front().data)) {
      judgements_[*id].push_back(verdict);
    }
  }
}

bool model::takes_turn(writer_id id, std::uint64_t counter, log_time now) {
  const auto found = writers_.find(id);
  if (found == writers_.end() || found->second.expiry <= now) {
    return id == writer_id{};
  }
  found->second.expiry = now + limits::writer_lifetime;
  if (counter != found->second.next) {
    return false;
  }
  ++found->second.next;
  return true;
}

auto model::judge(logged_entry& logged) -> judgement {
  const auto conditions = logged.entry.getConditions();
  const auto used = keys_.find(conditions.getKey());
  if (used != keys_.end() && used->second.first.time + limits::key_lifetime > logged.time) {
    return used->second.fingerprint == conditions.getFingerprint()
               ? used->second.first
               : judgement{wire::Verdict::KEY_REUSED};
  }
  const judgement verdict = judge_conditions(logged);
  if (conditions.getKey().size() != 0 &&
      (verdict.verdict == wire::Verdict::ACCEPTED || !conditions.getKeyNeedsAcceptance())) {
    keys_[conditions.getKey()] = {conditions.getFingerprint(), verdict};
  }
  if (verdict.verdict == wire::Verdict::ACCEPTED) {
    logged.applied = true;
    apply(logged);
  }
  return verdict;
}

auto model::judge_conditions(const logged_entry& logged) const -> judgement {
  const auto conditions = logged.entry.getConditions();
  if (conditions.getDeadline() != 0 && raw(logged.time) > conditions.getDeadline()) {
    return {wire::Verdict::LATE, logged.first, logged.time, logged.first};
  }
  for (const auto guard : conditions.getGuards()) {
    if (const seqnum last = last_live(guard.getBook(), guard.getTag(), max_seqnum);
        raw(last) != guard.getLast()) {
      return {wire::Verdict::GUARD_FAILED, last, logged.time, logged.first};
    }
  }
  return {wire::Verdict::ACCEPTED, logged.first, logged.time, logged.first};
}

void model::apply(const logged_entry& logged) {
  const auto entry = logged.entry;
  for (std::size_t offset = 0; offset < logged.records.size(); ++offset) {
    add(logged.records[offset], after(logged.first, offset), logged.time);
  }
  if (entry.isEnroll()) {
    writers_[writer_id{raw(logged.first)}] = {0, logged.time + limits::writer_lifetime};
  } else if (entry.isTrim()) {
    apply_trim(entry.getTrim(), logged);
  } else if (entry.isTrims()) {
    for (const auto each : entry.getTrims()) {
      apply_trim(each, logged);
    }
  } else if (entry.isRetain()) {
    const auto asked = entry.getRetain();
    streams_[{asked.getBook(), ""}].retention.set(
        position_, {position_, duration{asked.getMaxAge()}, asked.getMaxBytes()});
  } else if (entry.isDeleteBook()) {
    stream& book = streams_[{entry.getDeleteBook(), ""}];
    book.trimmed.set(position_, book.records.empty() ? no_seqnum : book.records.back()->seq);
    book.last_since_deletion.set(position_, no_seqnum);
    book.retention.set(position_, {});
    book.deleted.set(position_, book.trimmed.at(position_));
  }
}

void model::apply_trim(wire::Trim::Reader asked, const logged_entry& logged) {
  const seqnum through = last_live(asked.getBook(), asked.getTag(), seqnum{asked.getBefore()});
  stream& records = streams_[{asked.getBook(), asked.getTag()}];
  const policy standing = records.retention.at(position_);
  if (through == no_seqnum || (asked.getPolicy() != 0 && asked.getPolicy() != raw(standing.seq))) {
    return;
  }
  records.trimmed.set(position_, through);
  if (asked.getPolicy() != 0) {
    expiries_.push_back({asked.getBook(), through, standing, &logged});
  }
}

void model::add(const new_record& added, seqnum seq, log_time time) {
  const record* kept = &records_.emplace_back(seq, time, added.tags, added.data);
  stream& book = streams_[{added.book, ""}];
  book.records.push_back(kept);
  book.last_since_deletion.set(seq, seq);
  for (const std::string& tag : std::set(added.tags.begin(), added.tags.end())) {
    streams_[{added.book, tag}].records.push_back(kept);
  }
}

seqnum model::last_live(const std::string& book, const std::string& tag, seqnum below) const {
  const auto& records = records_of(book, tag);
  const auto end = std::ranges::lower_bound(records, below, {}, &record::seq);
  const seqnum last = end == records.begin() ? no_seqnum : (*std::prev(end))->seq;
  return last > trimmed(book, tag, position_) ? last : no_seqnum;
}

auto model::stream_of(const std::string& book, const std::string& tag) const -> const stream& {
  static const stream none;
  const auto found = streams_.find({book, tag});
  return found == streams_.end() ? none : found->second;
}

auto model::judgements_of(record_id first) const -> const std::vector<judgement>& {
  static const std::vector<judgement> none;
  const auto found = judgements_.find(first);
  return found == judgements_.end() ? none : found->second;
}

const std::vector<const record*>& model::records_of(const std::string& book,
                                                    const std::string& tag) const {
  return stream_of(book, tag).records;
}

seqnum model::trimmed(const std::string& book, const std::string& tag, seqnum position) const {
  // In a library's book, only a deletion reaches from the book to its tags.
  const stream& whole = stream_of(book, "");
  return std::max((is_library_book(book) ? whole.deleted : whole.trimmed).at(position),
                  stream_of(book, tag).trimmed.at(position));
}

std::vector<book_info> model::books(seqnum position) const {
  std::vector<book_info> listed;
  for (const auto& [name, book] : streams_) {
    const seqnum last = book.last_since_deletion.at(position);
    const policy kept = book.retention.at(position);
    if (!is_library_book(name.first) &&
        (last != no_seqnum || kept.max_age != duration{} || kept.max_bytes != 0)) {
      listed.push_back({name.first, last, kept.max_age, kept.max_bytes});
    }
  }
  return listed;
}

}  // namespace quipu::simulation
