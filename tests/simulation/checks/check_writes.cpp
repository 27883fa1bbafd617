#include "tests/simulation/checks/checker.hpp"
#include "tests/simulation/checks/operation_text.hpp"

namespace quipu::simulation {
namespace {

using judgement = model::judgement;

bool is_logged_as(const std::vector<new_record>& asked, const model::logged_entry& logged) {
  return std::ranges::equal(
      asked, logged.records, [](const new_record& one, const new_record& other) {
        return one.book == other.book && one.tags == other.tags && one.data == other.data;
      });
}

bool is_logged_as(const trim& asked, const model::logged_entry& logged) {
  return logged.entry.isTrim() && view_of(logged.entry.getTrim().getBook()) == asked.book &&
         view_of(logged.entry.getTrim().getTag()) == asked.tag &&
         logged.entry.getTrim().getBefore() == raw(asked.before);
}

bool is_logged_as(const std::vector<trim>& asked, const model::logged_entry& logged) {
  return logged.entry.isTrims() && logged.entry.getTrims().size() == asked.size();
}

bool is_logged_as(const book_deletion& asked, const model::logged_entry& logged) {
  return logged.entry.isDeleteBook() && view_of(logged.entry.getDeleteBook()) == asked.book;
}

bool is_logged_as(const retention& asked, const model::logged_entry& logged) {
  return logged.entry.isRetain() && view_of(logged.entry.getRetain().getBook()) == asked.book &&
         logged.entry.getRetain().getMaxAge() == asked.max_age.count() &&
         logged.entry.getRetain().getMaxBytes() == asked.max_bytes;
}

void check_receipt(const operation& done, const receipt& given, const model& log) {
  const entry& asked = std::get<entry>(done.request);
  const auto found = log.entries().lower_bound(given.seq);
  const bool is_there =
      found != log.entries().end() && found->second.first == given.seq && found->second.applied &&
      std::visit([&](const auto& action) { return is_logged_as(action, found->second); },
                 asked.action);
  demand_of(done, is_there, promise::durable, "an acknowledged entry is not at its seqnum");
  demand_of(done, found->second.time == given.time, promise::clock_free,
            "a receipt has the wrong time");
  demand_of(done, done.position >= found->first, promise::linearizable,
            "a receipt's Ticket leaves out its entry");
  demand_of(done, given.seq > done.floor || !asked.idempotency_key.empty(), promise::linearizable,
            "an entry was ordered before what had been seen when it began");
}

bool explains(const judgement& verdict, const error& why) {
  switch (why.code) {
  case error_code::condition_failed:
    return verdict.verdict == wire::Verdict::GUARD_FAILED && verdict.seq == why.last;
  case error_code::deadline_passed:
    return verdict.verdict == wire::Verdict::LATE;
  default:
    return verdict.verdict == wire::Verdict::KEY_REUSED;
  }
}

// With a key, other operations may have sent the same entry.
void check_failure(const operation& done, const error& why, const std::vector<judgement>& verdicts,
                   bool has_key) {
  if (contains(std::array{error_code::condition_failed, error_code::deadline_passed,
                          error_code::key_reused},
               why.code)) {
    demand_of(
        done,
        std::ranges::any_of(verdicts, [&](const judgement& each) { return explains(each, why); }),
        promise::linearizable, "a verdict is not the model's");
  } else if (why.code != error_code::outcome_unknown && !has_key) {
    demand_of(done, verdicts.empty(), promise::once_in_order,
              "an entry that was refused is in the log");
  }
}

/// Where an entry without a key stands in the log, if that can be told.
std::optional<seqnum> check_write(const operation& done, const entry& asked, const model& log) {
  const auto* given = std::get_if<receipt>(&done.reply);
  if (given != nullptr) {
    check_receipt(done, *given, log);
  }
  const bool has_key = !asked.idempotency_key.empty();
  const auto* records = std::get_if<std::vector<new_record>>(&asked.action);
  if (records == nullptr) {
    return given != nullptr && !has_key ? std::optional{given->seq} : std::nullopt;
  }
  const auto& verdicts = log.judgements_of(id_of(records->front().data).value());
  if (const error* why = done.failure()) {
    check_failure(done, *why, verdicts, has_key);
  }
  demand_of(done, has_key || verdicts.size() <= 1, promise::once_in_order,
            "an entry was judged twice");
  return has_key || verdicts.empty() ? std::nullopt : std::optional{verdicts.front().place};
}

}  // namespace

void check_writes(const history& told, const model& log) {
  std::map<const client*, seqnum> last_places;
  for (const operation& done : told.operations()) {
    const auto* asked = std::get_if<entry>(&done.request);
    if (const auto place = asked != nullptr ? check_write(done, *asked, log) : std::nullopt) {
      demand_of(done, std::exchange(last_places[done.by], *place) < *place, promise::once_in_order,
                "an entry overtook an earlier one of its session");
    }
  }
}

}  // namespace quipu::simulation
