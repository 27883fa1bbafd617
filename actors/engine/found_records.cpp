#include "actors/engine/found_records.hpp"

#include "messages/limits.hpp"

namespace quipu {
namespace {

// What Cap'n Proto may add in pointers, fields and padding.
constexpr std::size_t record_overhead = 40;
constexpr std::size_t tag_overhead = 16;

/// A lone record is seldom in the processor's cache. It can arrive while other reads are looked up.
void prefetch(std::string_view body) {
  constexpr std::size_t line_bytes = 64;
  for (std::size_t at = 0; at < std::min(body.size(), 1_KiB); at += line_bytes) {
    __builtin_prefetch(&body[at]);
  }
}

}  // namespace

bool found_records::full() const {
  return bytes_ >= limits::page_bytes;
}

bool found_records::add(const run& records, bool reverse, const batch_records& batch) {
  holders_.push_back(batch.batch());
  for (std::uint32_t step = 0; step < records.count && !full(); ++step) {
    const std::uint32_t offset = reverse ? records.count - 1 - step : step;
    const auto stored = batch.at(records.index + offset);
    if (!stored) {
      return false;
    }
    if (records.count == 1) {
      prefetch(stored->body);
    }
    const auto tags = stored->head.getTags();
    records_.push_back({after(records.first, offset), records.time, tags, stored->body});
    bytes_ += stored->body.size() + record_overhead;
    for (const auto tag : tags) {
      bytes_ += tag.size() + tag_overhead;
    }
  }
  return true;
}

void found_records::detach() {
  const auto attached = std::span{records_}.subspan(detached_records_);
  if (attached.empty()) {
    return;
  }
  draft<wire::Page> page{bytes_ - detached_bytes_};
  write(*page, attached);
  const message copy = page.done();
  auto moved = attached.begin();
  for (const auto each : copy.as<wire::Page>().getRecords()) {
    moved->tags = each.getTags();
    moved->body = view_of(each.getData());
    ++moved;
  }
  holders_.resize(detached_holders_++);
  holders_.push_back(copy);
  detached_records_ = records_.size();
  detached_bytes_ = bytes_;
}

void found_records::write(wire::Page::Builder to) const {
  write(to, records_);
}

void found_records::write(wire::Page::Builder to, std::span<const record> records) {
  write_each(to.initRecords(records.size()), records, [](auto stored, const record& each) {
    stored.setSeq(raw(each.seq));
    stored.setTime(raw(each.time));
    if (each.tags.size() != 0) {
      stored.setTags(each.tags);
    }
    stored.setData(as_data(each.body));
  });
}

}  // namespace quipu
