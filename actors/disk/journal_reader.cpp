#include "actors/disk/journal_reader.hpp"

#include "actors/disk/disk_health.hpp"
#include "actors/disk/term_survey.hpp"
#include "messages/frames.hpp"

namespace quipu {
namespace {

/// Below this, taking the bodies out saves less than it costs.
constexpr std::size_t small_batch_bytes = 4_KiB;
/// Each frame is a read and a message, so a fetch counts it as at least this large.
constexpr std::size_t least_frame_bytes = 1_KiB;

/// What stands for the frame when heads were asked for: nothing, if it has been thinned.
std::optional<message> as_head(message frame, bool remote) {
  if (frame.is<wire::Cut>()) {
    return frame;
  }
  const auto batch = frame.as<wire::Batch>();
  if (batch.getForm() == wire::Batch::Form::THINNED) {
    return std::nullopt;
  }
  return remote && frame.size() > small_batch_bytes ? head_of(batch) : frame;
}

}  // namespace

journal_reader::journal_reader(std::shared_ptr<journal> frames, metrics& counters)
    : journal_{std::move(frames)}, metrics_{counters} {}

void journal_reader::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Fetch>()) {
    on_fetch(mail.body.as<wire::Fetch>(), mail.from, out);
  } else if (mail.body.is<wire::Survey>()) {
    on_survey(mail.body.as<wire::Survey>(), mail.from, out);
  } else if (mail.body.is<wire::Probe>()) {
    out.send(mail.from, disk_health(wire::Health::GOOD, "", journal_->status().opening));
  }
}

boost::json::object journal_reader::inspect() const {
  return {{"fetches", fetches_}, {"read_bytes", read_bytes_}};
}

void journal_reader::on_fetch(wire::Fetch::Reader fetch, const address& asker, outbox& out) {
  const lane source = lane_from(fetch.getLane());
  std::uint32_t count = 0;
  for (std::size_t bytes = 0; count < fetch.getCount() && bytes <= limits::fetch_bytes; ++count) {
    auto frame = read({source, fetch.getFirst() + count});
    bytes += frame ? std::max(frame->size(), least_frame_bytes) : 0;
    if (frame && fetch.getHeads()) {
      frame = as_head(std::move(*frame), asker.node != out.self.node);
    }
    if (frame) {
      out.send(asker, std::move(*frame));
    } else if (count == 0 || source.shard != metalog_shard) {
      break;
    }
  }
  ++fetches_;
  draft<wire::Fetched> fetched;
  fetched->setId(fetch.getId());
  fetched->setCount(count);
  out.send(asker, fetched.done());
}

void journal_reader::on_survey(wire::Survey::Reader survey, const address& asker, outbox& out) {
  term_survey found{*journal_, [this](const frame_key& key) { return read(key); }};
  for (const auto shard : survey.getShards()) {
    if (!found.look_at({color_id{survey.getColor()}, term_id{survey.getTerm()}, shard_id{shard}})) {
      return;
    }
  }
  // Asked last, so that no answer carries an earlier opening than the one that it came from.
  if (const auto status = journal_->status(); !status.failure) {
    draft<wire::Surveyed> answer{1_KiB};
    answer->setColor(survey.getColor());
    answer->setTerm(survey.getTerm());
    answer->setOpening(status.opening);
    found.write(answer->initTail());
    out.send(asker, answer.done());
  }
}

std::optional<message> journal_reader::read(const frame_key& key) {
  auto bytes = journal_->read(key);
  if (!bytes) {
    count_new_damage(*journal_, metrics_);
    return std::nullopt;
  }
  read_bytes_ += bytes->size();
  return frame_in(key.lane, std::move(*bytes));
}

}  // namespace quipu
