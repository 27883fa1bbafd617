#include "actors/index/index_work.hpp"

namespace quipu {

std::string index_work::get(std::string_view key) {
  if (const auto own = revised_.find(key); own != revised_.end()) {
    return own->second;
  }
  auto value = table_.get(key);
  if (!value) {
    status_ = fail(value.error());
    return {};
  }
  return std::move(*value).value_or("");
}

cursor& index_work::rows() {
  if (!cursor_) {
    cursor_ = table_.scan();
  } else if (status_) {
    // A seek may clear the error of the walk before it.
    status_ = cursor_->status();
  }
  return *cursor_;
}

cursor& index_work::seek(std::string_view key) {
  rows().seek(key);
  return *cursor_;
}

cursor& index_work::seek_before(std::string_view key) {
  rows().seek_before(key);
  return *cursor_;
}

result<> index_work::finish() {
  if (status_ && cursor_) {
    status_ = cursor_->status();
  }
  cursor_.reset();
  for (auto& [key, value] : std::exchange(revised_, {})) {
    value.empty() ? erase(key) : put(key, std::move(value));
  }
  if (!status_ || changes_.empty()) {
    return status_;
  }
  return table_.write(std::exchange(changes_, {}));
}

seqnum seqnum_in(std::string_view value) {
  return take<seqnum>(value);
}

seqnum trim_point(index_work& work, std::string_view stream) {
  return seqnum_in(work.get(row_key(row_kind::trim, stream)));
}

std::optional<run> tail_of(index_work& work, std::string_view stream) {
  const std::string value = work.get(row_key(row_kind::tail, stream));
  return value.empty() ? std::nullopt : std::optional{runs_from(value).front()};
}

book_row book_row::from(std::string_view value) {
  if (value.empty()) {
    return {};
  }
  const message body = message::of<wire::BookRow>(buffer::copy_of(value));
  const auto row = body.as<wire::BookRow>();
  return {seqnum{row.getLast()}, seqnum{row.getDeleted()}, row.getRecords(), row.getBytes(),
          row.getDebt()};
}

std::string book_row::value() const {
  draft<wire::BookRow> row;
  row->setLast(raw(last));
  row->setDeleted(raw(deleted));
  row->setRecords(records);
  row->setBytes(bytes);
  row->setDebt(debt);
  return std::string{row.done().bytes().view()};
}

}  // namespace quipu
