#include "messages/store/outcomes.hpp"

#include <algorithm>

#include <xxhash.h>

#include "messages/store/checks.hpp"
#include "messages/store/framing.hpp"
#include "messages/store/recall.capnp.h"

namespace quipu::stores {
namespace {

constexpr char effect_letter = 'e';
constexpr char results_letter = 't';
/// About what the fields of a result, or of an object in one, take.
constexpr std::size_t field_bytes = 56;

std::uint64_t request_hash(const script& asked) {
  return XXH3_64bits_withSeed(asked.idempotency_key.data(), asked.idempotency_key.size(),
                              asked.fingerprint);
}

bool is_empty_or_json(std::string_view value) {
  return value.empty() || check_document(value) == value;
}

/// `decode` gives what the record's data holds, or nothing if it is unsound.
template <class T, class Decode>
void recall(session& log, seqnum seq, bool is_effect, Decode decode, callback<T> done) {
  draft<schema::Recall> asked;
  asked->setSeq(raw(seq));
  asked->setIsEffect(is_effect);
  log.call(
      {library::store, asked.done(), latest{}}, log.now(),
      [decode = std::move(decode), done = std::move(done)](const result<library_reply>& reply) {
        if (!reply) {
          return done(fail(reply.error()));
        }
        auto kept = decode(view_of(reply->body.as<schema::Recalled>().getData()));
        done(kept ? result<T>{std::move(*kept)}
                  : result<T>{fail(error_code::trimmed, "its outcome is no longer kept")});
      });
}

std::optional<result<std::string>> effect_from(schema::KeptEffect::Reader stored) {
  const error why{error_code{stored.getCode()}, std::string{view_of(stored.getReason())},
                  seqnum{stored.getLast()}};
  if (is_verdict(why)) {
    return result<std::string>{fail(why)};
  }
  const std::string value{view_of(stored.getValue())};
  return is_empty_or_json(value) ? std::optional{result<std::string>{value}} : std::nullopt;
}

std::size_t bytes_of(const std::vector<step_result>& results) {
  std::size_t bytes = 0;
  for (const step_result& made : results) {
    bytes += field_bytes + (made.page.next ? made.page.next->size() : 0);
    for (const object& each : made.page.objects) {
      bytes += field_bytes + each.key.size() + each.value.size();
    }
  }
  return bytes;
}

void write_result(schema::KeptResults::Result::Builder to, const step_result& made) {
  to.setPlace(made.place ? static_cast<std::int32_t>(*made.place) : -1);
  auto page = to.initPage();
  page.setThrough(raw(made.page.snapshot));
  if (made.page.next) {
    page.setNext(as_text(*made.page.next));
  }
  write_each(page.initObjects(made.page.objects.size()), made.page.objects,
             [](auto stored, const object& each) {
               stored.setKey(as_text(each.key));
               stored.setVersion(raw(each.version));
               stored.setTime(raw(each.time));
               stored.setValue(as_data(each.value));
             });
}

step_result result_from(schema::KeptResults::Result::Reader stored) {
  return {page_from(stored.getPage()),
          stored.getPlace() < 0 ? std::nullopt : std::optional<std::size_t>{stored.getPlace()}};
}

bool can_answer(const step& asked, const step_result& made) {
  const auto* write = std::get_if<write_request>(&asked);
  const bool shows_one =
      write != nullptr ? is_patch(write->change.kind) : std::holds_alternative<get_step>(asked);
  return (!shows_one || made.page.objects.size() == 1) &&
         std::ranges::all_of(made.page.objects, is_empty_or_json, &object::value);
}

std::optional<script_outcome> results_from(schema::KeptResults::Reader stored,
                                           const script& asked) {
  if (stored.getRequest() != request_hash(asked) ||
      stored.getResults().size() != asked.steps.size()) {
    return std::nullopt;
  }
  script_outcome kept{.snapshot = seqnum{stored.getSnapshot()},
                      .results = read_each(stored.getResults(), result_from)};
  return std::ranges::equal(asked.steps, kept.results, can_answer) ? std::optional{std::move(kept)}
                                                                   : std::nullopt;
}

}  // namespace

bool is_verdict(const error& why) {
  return why.code == error_code::absent || why.code == error_code::refused ||
         why.code == error_code::condition_failed || why.code == error_code::too_large;
}

std::string effect_tag(seqnum seq) {
  return std::to_string(raw(seq));
}

new_record effect_record(seqnum seq, const result<view>& effect) {
  draft<schema::KeptEffect> kept;
  if (!effect) {
    kept->setCode(raw(effect.error().code));
    kept->setReason(as_text(effect.error().message));
    kept->setLast(raw(effect.error().last));
  } else if (effect->value && effect->bytes() <= outcome_bytes) {
    kept->setValue(as_data(*effect->value));
  }
  return {std::string{outcomes_book},
          {effect_tag(seq)},
          prefixed(effect_letter, kept.done().bytes().view())};
}

void recall_effect(session& log, seqnum seq, callback<std::string> done) {
  const auto decode = [](std::string_view data) {
    return decoded<schema::KeptEffect>(data, effect_letter, effect_from);
  };
  recall(log, seq, true, decode, std::move(done));
}

void add_results(commit_parts& parts, const script& asked, const script_outcome& prepared) {
  if (asked.idempotency_key.empty() || asked.results == wanted_results::none ||
      !prepared.snapshot || parts.records.empty()) {
    return;
  }
  const std::size_t bytes = bytes_of(prepared.results);
  std::size_t written = 0;
  for (const new_record& each : parts.records) {
    written += each.data.size();
  }
  if (bytes > outcome_bytes || written + 2 * outcome_bytes > limits::entry_bytes) {
    return;
  }
  draft<schema::KeptResults> kept{bytes};
  kept->setRequest(request_hash(asked));
  kept->setSnapshot(raw(*prepared.snapshot));
  write_each(kept->initResults(prepared.results.size()), prepared.results, write_result);
  parts.records.push_back(
      {std::string{outcomes_book}, {}, prefixed(results_letter, kept.done().bytes().view())});
}

void recall_results(session& log, std::shared_ptr<const script> asked, seqnum seq,
                    callback<script_outcome> done) {
  auto decode = [asked = std::move(asked)](std::string_view data) {
    return decoded<schema::KeptResults>(data, results_letter,
                                        [&](auto stored) { return results_from(stored, *asked); });
  };
  recall(log, seq, false, std::move(decode), std::move(done));
}

}  // namespace quipu::stores
