#include "actors/engine/found_records.hpp"

#include "messages/limits.hpp"

namespace quipu {
namespace {

// What Cap'n Proto may add in pointers, fields and padding.
constexpr std::size_t record_overhead = 80;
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

auto found_records::add_head(const run& records, std::uint32_t offset) -> record& {
  record& added = records_.emplace_back();
  added.seq = after(records.first, offset);
  added.time = records.time;
  added.freed = records.owns ? std::optional{false} : std::nullopt;
  bytes_ += record_overhead;
  if (aux_ != nullptr) {
    if (const buffer* value = aux_->cached(records.slice(added.seq, added.seq))) {
      added.aux = *value;
      bytes_ += value->size();
    }
  }
  return added;
}

void found_records::add_heads(const run& records, bool reverse) {
  for (std::uint32_t step = 0; step < records.count && !full(); ++step) {
    add_head(records, reverse ? records.count - 1 - step : step).size =
        records.bytes / records.count;
  }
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
    record& added = add_head(records, offset);
    added.size = stored->body.size();
    added.tags = stored->head.getTags();
    added.body = stored->body;
    if (!records.owns) {
      added.book = stored->head.getBook();
    }
    bytes_ += added.size + added.book.size();
    for (const auto tag : added.tags) {
      bytes_ += tag.size() + tag_overhead;
    }
  }
  return true;
}

// Goes on after a miss, so that one load brings all that is missing.
bool found_records::find_freed(log_index& index) {
  bool complete = true;
  for (record& each : records_) {
    if (!each.freed) {
      const auto book = view_of(each.book);
      const bool is_tags = each.tags.size() != 0 && is_library_book(book);
      each.freed = index.is_trimmed(book, is_tags ? view_of(each.tags[0]) : "", each.seq);
      complete = complete && each.freed;
    }
  }
  return complete;
}

void found_records::drop_freed() {
  const auto is_freed = [](const record& each) { return each.freed.value_or(false); };
  records_.erase(std::remove_if(records_.begin(), records_.end(), is_freed), records_.end());
}

bool found_records::cut_to(std::size_t count) {
  const bool has_more = records_.size() > count;
  records_.resize(std::min(records_.size(), count));
  return has_more;
}

void found_records::detach() {
  const auto attached = std::span{records_}.subspan(detached_records_);
  if (attached.empty()) {
    return;
  }
  draft<wire::Page> page{bytes_ - detached_bytes_};
  write(*page, attached, true);
  const message copy = page.done();
  auto moved = attached.begin();
  for (const auto each : copy.as<wire::Page>().getRecords()) {
    moved->book = each.getBook();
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
  write(to, records_, names_books_);
}

void found_records::write(wire::Page::Builder to, std::span<const record> records,
                          bool names_books) {
  write_each(to.initRecords(records.size()), records, [&](auto stored, const record& each) {
    stored.setSeq(raw(each.seq));
    stored.setTime(raw(each.time));
    if (each.tags.size() != 0) {
      stored.setTags(each.tags);
    }
    if (names_books) {
      stored.setBook(each.book);
    }
    if (each.aux) {
      stored.setAux(as_data(each.aux->view()));
    }
    stored.setSize(each.size);
    stored.setData(as_data(each.body));
  });
}

}  // namespace quipu
