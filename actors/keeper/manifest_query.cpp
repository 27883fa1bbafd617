#include "actors/keeper/manifest_query.hpp"

namespace quipu {
namespace {

constexpr duration manifest_timeout = std::chrono::seconds{1};

manifest_page page_from(wire::Manifest::Reader manifest, const key_range& asked,
                        term_id promised_term) {
  manifest_page page{.mark = mark_from(manifest.getMark()), .range = asked};
  // An index that has lost its table since the promise was made is behind it.
  page.indexed_term = page.mark.term >= promised_term ? promised_term : term_id{0};
  if (page.mark.term > term_id{0}) {
    page.indexed_term = std::max(page.indexed_term, before(page.mark.term));
  }
  frame_key key;
  for (const auto row : manifest.getBatches()) {
    key = {{asked.first.lane.color, term_id{row.getTerm()}, shard_id{row.getShard()}},
           row.getNumber()};
    if (asked.contains(key)) {
      page.batches.push_back({key, row.getLiveBytes(), std::string{view_of(row.getLive())}});
    }
  }
  if (manifest.getMore()) {
    page.range.last = std::min(key, asked.last);
  }
  return page;
}

}  // namespace

std::optional<manifest_page> manifest_query::poll(const key_range& range,
                                                  const color_duties& duties, outbox& out) {
  if (request_ && request_->answer) {
    auto page = page_from(request_->answer->as<wire::Manifest>(), range, request_->promised_term);
    request_->answer.reset();
    if (page.range.first <= page.range.last) {
      request_.reset();
      return page;
    }
  }
  if (request_ && has_come(request_->deadline, out)) {
    request_.reset();
    ++misses_;
  }
  if (!request_ && !duties.indexes.empty()) {
    ask(range.first, duties, out);
  }
  return std::nullopt;
}

void manifest_query::receive(const envelope& mail) {
  if (request_ && mail.from.node == request_->index &&
      mail.body.as<wire::Manifest>().getId() == request_->id) {
    request_->answer = mail.body;
  }
}

void manifest_query::ask(const frame_key& from, const color_duties& duties, outbox& out) {
  const std::size_t turn = misses_ % duties.indexes.size();
  // An index that is merely slow gets its chance in a later round.
  const auto rounds = std::min<std::size_t>(1 + misses_ / duties.indexes.size(), 8);
  request_ = {ids_.next(out.now), duties.indexes[turn], out.now + rounds * manifest_timeout,
              turn == 0 ? duties.indexed_term : term_id{0}};
  draft<wire::ListManifest> list;
  list->setId(request_->id);
  write(list->initFrom(), from.lane);
  list->setNumber(from.number);
  list->setLimit(page_batches_);
  out.send({request_->index, role_kind::tables}, list.done());
  out.wake_at(request_->deadline);
}

}  // namespace quipu
