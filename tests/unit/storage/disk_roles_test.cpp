#include "actors/disk/journal_reader.hpp"
#include "actors/disk/journal_writer.hpp"
#include "actors/disk/vault.hpp"
#include "actors/keeper/thinning.hpp"
#include "tests/unit/storage/frames.hpp"

namespace quipu {
namespace {

constexpr node_id here{1};
const address supervisor{here, role_kind::supervisor};
const address remote_engine{node_id{2}, role_kind::engine};

struct disk_roles : journal_on<> {
  std::vector<envelope> ask(role& actor, const message& body, const address& from = supervisor) {
    actor.receive({from, out.self, body}, out);
    actor.idle(out);
    return take_mail(out);
  }

  wire::Health health_of(role& actor) {
    return ask(actor, draft<wire::Probe>{}.done()).back().body.as<wire::DiskHealth>().getHealth();
  }

  std::vector<envelope> fetch(std::uint32_t count, bool heads, const address& from) {
    draft<wire::Fetch> request;
    write(request->initLane(), key_at(1).lane);
    request->setFirst(1);
    request->setCount(count);
    request->setHeads(heads);
    auto mail = ask(reader, request.done(), from);
    REQUIRE(mail.back().body.as<wire::Fetched>().getCount() == mail.size() - 1);
    mail.pop_back();
    return mail;
  }

  std::vector<envelope> survey() {
    draft<wire::Survey> request;
    request->setTerm(1);
    fill(request->initShards(1), std::array{metalog_shard});
    return ask(reader, request.done());
  }

  metrics counters;
  outbox out{.self = {here, role_kind::journal}};
  journal_writer writer{log, counters};
  journal_reader reader{log, counters};
};

message save_of(std::uint64_t serial) {
  draft<wire::Save> save;
  save->setSerial(serial);
  save->setBytes(as_data(std::to_string(serial)));
  return save.done();
}

TEST_CASE_FIXTURE(disk_roles, "one sync serves all that wait, and only then are they answered") {
  const address replica{here, role_kind::replica};
  const address sequencer{here, role_kind::sequencer};
  writer.receive({replica, out.self, frame_for(key_at(7))}, out);
  CHECK(take_mail(out).empty());
  const auto mail = ask(writer, frame_for(cut_at(3)), sequencer);
  REQUIRE(mail.size() == 3);
  CHECK(mail[0].to == replica);
  CHECK(mail[0].body.as<wire::Synced>().getNumber() == 7);
  CHECK(mail[1].to == sequencer);
  CHECK(lane_from(mail[1].body.as<wire::Synced>().getLane()) == cut_at(3).lane);
  CHECK(mail[2].to.kind == role_kind::keeper);
  CHECK(counters.journal_syncs.Value() == 1);
  files.power_cut(1);
  CHECK(get(key_at(7)) == frame_for(key_at(7)).bytes().view());
}

TEST_CASE_FIXTURE(disk_roles, "a failed write is reported at once, and answers resume reopened") {
  ask(writer, frame_for(cut_at(1)));
  files.fail_syncs(true);
  const auto alarm = ask(writer, frame_for(cut_at(2)), {here, role_kind::sequencer});
  REQUIRE(alarm.size() == 1);
  CHECK(alarm[0].to == supervisor);
  CHECK(alarm[0].body.as<wire::DiskHealth>().getHealth() == wire::Health::FAILED);
  CHECK(survey().empty());
  writer.wake(out);
  CHECK(std::holds_alternative<effect::wake_at>(out.effects.back()));
  files.fail_syncs(false);
  CHECK(ask(writer, frame_for(cut_at(3))).empty());
  CHECK(health_of(writer) == wire::Health::FAILED);
  writer.wake(out);
  CHECK(take_mail(out).at(0).body.as<wire::DiskHealth>().getOpening() == 2);
  CHECK(survey().at(0).body.as<wire::Surveyed>().getOpening() == 2);
  CHECK(health_of(writer) == wire::Health::GOOD);
  files.set_capacity(files.used_bytes() + options.reserve_bytes);
  CHECK(health_of(writer) == wire::Health::LOW);
}

TEST_CASE_FIXTURE(disk_roles, "a fetch stops at what is missing, damaged, or thinned for heads") {
  for (const std::uint32_t number : {1, 2, 3, 5}) {
    store(*log, frame_for(key_at(number)));
  }
  const auto form_of = [](const envelope& mail) { return mail.body.as<wire::Batch>().getForm(); };
  CHECK(fetch(2, false, remote_engine).size() == 2);
  CHECK(fetch(9, false, remote_engine).size() == 3);
  CHECK(form_of(fetch(1, true, remote_engine).at(0)) == wire::Batch::Form::HEAD);
  CHECK(form_of(fetch(1, true, supervisor).at(0)) == wire::Batch::Form::WHOLE);
  store(*log, thinned(frame_for(key_at(3)), {key_at(3), body_bytes, "\x01"}));
  CHECK(fetch(9, true, remote_engine).size() == 2);
  CHECK(fetch(9, false, remote_engine).size() == 3);
  damage(signature_of(key_at(2)));
  CHECK(fetch(9, false, remote_engine).size() == 1);
  CHECK(log->damaged() == std::vector{key_at(2)});
  CHECK(counters.frames_damaged.Value() == 1);
}

TEST_CASE_FIXTURE(disk_roles, "a fetch ends with the frame that takes it past the limit") {
  for (std::uint32_t number = 1; number <= 600; ++number) {
    store(*log, frame_for(key_at(number)));
  }
  CHECK(fetch(600, false, remote_engine).size() ==
        limits::fetch_bytes / frame_for(key_at(1)).size() + 1);
}

TEST_CASE_FIXTURE(disk_roles, "a survey gives the last readable cut, and owns up to damage") {
  CHECK(survey().at(0).body.as<wire::Surveyed>().getTail().getCuts().size() == 0);
  for (const auto& key : {cut_at(1), cut_at(2), cut_at(9, 2)}) {
    store(*log, frame_for(key));
  }
  const auto check = [&](std::uint32_t last, bool damaged) {
    const message answer = survey().at(0).body;
    CHECK(answer.as<wire::Surveyed>().getTail().getCuts()[0].getNumber() == last);
    CHECK(answer.as<wire::Surveyed>().getTail().getDamaged() == damaged);
  };
  check(2, false);
  damage(signature_of(cut_at(2)));
  check(1, true);
  damage(signature_of(cut_at(1)));
  check(0, true);
}

TEST_CASE_FIXTURE(disk_roles, "the vault saves the newest value, and retries after a failure") {
  vault safe{twin_file{files, "vault"}};
  safe.receive({supervisor, out.self, save_of(1)}, out);
  const auto saved = ask(safe, save_of(2));
  REQUIRE(saved.size() == 1);
  CHECK(saved[0].body.as<wire::Saved>().getSerial() == 2);
  files.fail_writes(true);
  CHECK(ask(safe, save_of(3)).at(0).body.is<wire::DiskHealth>());
  CHECK(health_of(safe) == wire::Health::FAILED);
  files.fail_writes(false);
  safe.wake(out);
  CHECK(take_mail(out).at(0).body.as<wire::Saved>().getSerial() == 3);
  CHECK(health_of(safe) == wire::Health::GOOD);
  CHECK(must(twin_file{files, "vault"}.load())->view() == "3");
}

}  // namespace
}  // namespace quipu
