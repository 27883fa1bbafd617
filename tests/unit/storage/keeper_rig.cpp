#include "tests/unit/storage/keeper_rig.hpp"

namespace quipu {
namespace {

/// Less than the keeper asks for, so that walks take many pages.
constexpr std::size_t page_rows = 16;

}  // namespace

void keeper_rig::run_for(duration span) {
  if (!keeper_) {
    keeper_.emplace(log, rates, counters, 7).start(out_);
  }
  inbox_.push_back({out_.local(role_kind::supervisor), out_.self, duties_message()});
  const instant end = out_.now + span;
  for (int steps = 0; carry_out_effects(), !inbox_.empty() || wake_at_ <= end; ++steps) {
    REQUIRE(steps < 100'000);
    if (inbox_.empty()) {
      out_.now = std::max(out_.now, std::exchange(wake_at_, instant::max()));
      ++wakes;
      keeper_->wake(out_);
    } else {
      keeper_->receive(inbox_.front(), out_);
      inbox_.pop_front();
    }
  }
  out_.now = end;
}

void keeper_rig::add_batches(journal& holder, const frame_key& first, std::uint32_t count) {
  for (frame_key key = first; key.number < first.number + count; key = after(key)) {
    store(holder, frame_for(key));
    manifest[key] = all_live;
  }
}

bool keeper_rig::has_whole(const frame_key& key) {
  return log->read(key).value_or(buffer{}).view() == frame_for(key).bytes().view();
}

std::optional<bool> keeper_rig::reported_whole(const lane& asked) const {
  for (const auto held : report().getLanes()) {
    if (held.getTerm() == raw(asked.term) && held.getShard() == raw(asked.shard)) {
      return held.getWhole();
    }
  }
  return std::nullopt;
}

message keeper_rig::duties_message() const {
  draft<wire::Duties> all;
  fill(all->initSources(sources.size()), sources);
  all->setLastColor(raw(last_color));
  auto colors = all->initColors(1 + more_colors.size());
  for (capnp::uint index = 0; index < colors.size(); ++index) {
    colors[index].setId(index == 0 ? 0 : raw(more_colors[index - 1]));
    write_duties(colors[index]);
  }
  return all.done();
}

void keeper_rig::write_duties(wire::Duties::Color::Builder color) const {
  if (duties.floor) {
    write(color.initFloor(), *duties.floor);
  }
  fill(color.initIndexes(duties.indexes.size()), duties.indexes);
  color.setIndexedTerm(raw(duties.indexed_term));
  color.setDeaths(duties.deaths);
  auto wanted = color.initWanted(duties.wanted.size());
  for (capnp::uint index = 0; index < wanted.size(); ++index) {
    write(wanted[index], duties.wanted[index]);
  }
}

message keeper_rig::manifest_page(wire::ListManifest::Reader request) const {
  std::vector<std::pair<frame_key, std::uint8_t>> rows;
  auto next = manifest.lower_bound({lane_from(request.getFrom()), request.getNumber()});
  for (; next != manifest.end() && rows.size() < page_rows; ++next) {
    if (indexed.covers(next->first)) {
      rows.emplace_back(*next);
    }
  }
  draft<wire::Manifest> page;
  page->setId(request.getId());
  write(page->initMark(), indexed);
  page->setMore(rows.size() == page_rows);
  auto listed = page->initBatches(rows.size());
  for (capnp::uint index = 0; index < rows.size(); ++index) {
    const auto& [key, live] = rows[index];
    listed[index].setTerm(raw(key.lane.term));
    listed[index].setShard(raw(key.lane.shard));
    listed[index].setNumber(key.number);
    listed[index].setLiveBytes(std::popcount(live) * body_bytes);
    listed[index].setLive({&live, 1});
  }
  return page.done();
}

void keeper_rig::carry_out_effects() {
  for (const auto& each : out_.effects) {
    if (const auto* wake = std::get_if<effect::wake_at>(&each)) {
      wake_at_ = std::min(wake_at_, wake->time);
    } else if (const auto* line = std::get_if<effect::log>(&each);
               line != nullptr && line->severity == effect::log::level::warning) {
      warnings.push_back(line->line);
    }
  }
  for (const auto& mail : take_mail(out_)) {
    answer(mail);
  }
}

void keeper_rig::answer(const envelope& mail) {
  if (mail.body.is<wire::Holdings>()) {
    reports.push_back(mail.body);
  } else if (mail.body.is<wire::ForgetAux>()) {
    const auto forget = mail.body.as<wire::ForgetAux>();
    for (const auto number : forget.getNumbers()) {
      forgotten.insert({lane_from(forget.getLane()), number});
    }
  } else if (++requests; silent.contains(mail.to.node)) {
    return;
  } else if (mail.to.kind == role_kind::tables) {
    inbox_.push_back({mail.to, mail.from, manifest_page(mail.body.as<wire::ListManifest>())});
  } else {
    outbox replies{.self = mail.to};
    journal_reader{peers[mail.to.node].log, counters}.receive(mail, replies);
    std::ranges::copy(take_mail(replies), std::back_inserter(inbox_));
  }
}

}  // namespace quipu
