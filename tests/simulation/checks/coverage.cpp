#include "tests/simulation/checks/coverage.hpp"

#include "messages/cluster.capnp.h"
#include "messages/index.capnp.h"
#include "messages/repair.capnp.h"

namespace quipu::simulation {
namespace {

constexpr std::array probes{"a ballot takes up another's value",
                            "a batch is copied to end a term",
                            "a batch is dropped",
                            "a batch outlives its cut",
                            "a tree node merges requests",
                            "an engine asks again what is durable",
                            "a cut is copied to end a term",
                            "a damaged frame is found",
                            "a deadline passes",
                            "a disk is declared lost",
                            "a disk is low",
                            "a disk stalls",
                            "a frame is repaired",
                            "a guard fails",
                            "a head is sent for a batch",
                            "a key is repeated",
                            "a key is reused",
                            "a node leaves",
                            "a read is overtaken by a trim",
                            "a seal finds damage",
                            "a segment is archived",
                            "a seal is answered unsure",
                            "a term is forgotten",
                            "a term runs out of seqnums",
                            "a thinned batch is read",
                            "an append is refused for space",
                            "an entry is logged again",
                            "an index is copied",
                            "an index is damaged",
                            "an index is loaded",
                            "an outcome is unknown",
                            "auxiliary data comes from a backup",
                            "ballots race",
                            "retention trims a book",
                            "the record cache misses",
                            "the voters change"};

}  // namespace

std::map<std::string_view, std::uint64_t> coverage::no_runs() {
  std::map<std::string_view, std::uint64_t> runs;
  for (const std::string_view probe : probes) {
    runs[probe] = 0;
  }
  return runs;
}

void coverage::note(std::string_view probe, bool reached) {
  if (reached) {
    runs_.at(probe) = 1;
  }
}

void coverage::add(const coverage& other) {
  for (const auto& [probe, count] : other.runs_) {
    runs_[probe] += count;
  }
}

void coverage::observe(const envelope& mail) {
  observe_agreement(mail);
  observe_data(mail);
}

void coverage::observe_agreement(const envelope& mail) {
  const message& body = mail.body;
  body.visit<wire::Prepare>([&](auto request) {
    note("ballots race",
         last_prepare_.first == request.getVersion() && last_prepare_.second != mail.from.node);
    last_prepare_ = {request.getVersion(), mail.from.node};
  });
  body.visit<wire::Vote>(
      [&](auto vote) { note("a ballot takes up another's value", vote.hasValue()); });
  body.visit<wire::Seal>([&](auto seal) {
    note("a term runs out of seqnums", view_of(seal.getCause()).ends_with("seqnums"));
  });
  body.visit<wire::Sealed>(
      [&](auto answer) { note("a seal is answered unsure", !answer.getSure()); });
  body.visit<wire::Surveyed>([&](auto survey) {
    note("a seal finds damage", survey.getTail().getDamaged());
    note("a batch outlives its cut", survey.getTail().getTorn().size() != 0);
  });
  body.visit<wire::AskCuts>([&](auto request) {
    note("a tree node merges requests",
         mail.from.kind == role_kind::tree && request.getCount() > 1);
  });
  note("an engine asks again what is durable", body.is<wire::AskDurable>());
  body.visit<wire::Report>([&](auto report) {
    note("a disk is low", report.getHealth() == wire::Health::LOW);
    note("a disk stalls", report.getHealth() == wire::Health::STALLED);
  });
  body.visit<wire::Layout>([&](auto layout) {
    note("the voters change", layout.getVotersSince() > 1);
    for (const auto member : layout.getMembers()) {
      note("a node leaves", member.getLeaving());
      note("a disk is declared lost", member.getLost());
    }
  });
  if (mail.from.kind == role_kind::supervisor && mail.to.kind == role_kind::journal) {
    note("a cut is copied to end a term", body.is<wire::Cut>());
    note("a batch is copied to end a term", body.is<wire::Batch>());
  }
}

void coverage::observe_data(const envelope& mail) {
  const message& body = mail.body;
  body.visit<wire::Batch>([&](auto batch) {
    note("a head is sent for a batch", batch.getForm() == wire::Batch::Form::HEAD);
    note("a thinned batch is read", batch.getForm() == wire::Batch::Form::THINNED);
  });
  body.visit<wire::View>(
      [&](auto view) { note("a term is forgotten", view.getEnds().size() + 1 < view.getTerm()); });
  body.visit<wire::IndexFailed>(
      [&](auto failure) { note("an index is damaged", failure.getDamaged()); });
  body.visit<wire::AuxReply>(
      [&](auto reply) { note("auxiliary data comes from a backup", reply.hasValue()); });
  note("an index is copied", body.is<wire::IndexRows>());
  note("a batch is dropped", body.is<wire::ForgetAux>());
}

void coverage::observe(metrics& meters) {
  note("a segment is archived", meters.gauge("archive_segments", "").Value() > 0);
  note("a damaged frame is found", meters.frames_damaged.Value() > 0);
  note("a frame is repaired", meters.frames_repaired.Value() > 0);
  note("an index is loaded", meters.index_loads.Value() > 0);
  note("the record cache misses", meters.record_cache_misses.Value() > 0);
}

void coverage::observe(const history& told, const model& log) {
  for (const operation& done : told.operations()) {
    const error_code code = done.failure() != nullptr ? done.failure()->code : error_code{};
    note("a deadline passes", code == error_code::deadline_passed);
    note("a guard fails", code == error_code::condition_failed);
    note("a key is reused", code == error_code::key_reused);
    note("a read is overtaken by a trim", code == error_code::trimmed);
    note("an append is refused for space", code == error_code::no_space);
    note("an outcome is unknown", code == error_code::outcome_unknown);
    const auto* given = std::get_if<receipt>(&done.reply);
    note("a key is repeated", given != nullptr && given->seq <= done.floor);
  }
  note("an entry is logged again", log.repeats() > 0);
  note("retention trims a book", !log.expiries().empty());
}

}  // namespace quipu::simulation
