#include "actors/relay/cargo.hpp"

namespace quipu::relay {
namespace {

/// Parts that share an entry stay below this, and so within every limit on an entry's size.
constexpr std::size_t shared_bytes = limits::entry_head_bytes - 64_KiB;

}  // namespace

void cargo::add(const record& next) {
  const bool is_adjacent = next.seq == after(std::exchange(seen_, next.seq));
  auto piece = carried_in(next.data);
  if (!piece) {
    open_.reset();
    return;
  }
  if (!open_ || !is_adjacent || piece->following + 1 != open_->missing ||
      open_->bytes > limits::entry_bytes) {
    open_ = gathered{next.seq, piece->choice};
  }
  open_->records.push_back(std::move(piece->record));
  open_->missing = piece->following;
  open_->bytes += next.data.size();
  if (open_->missing == 0) {
    finish(std::move(*open_));
    open_.reset();
  }
}

void cargo::finish(gathered part) {
  entry alone{std::move(part.records)};
  if (const auto bytes = check_part(alone)) {
    part.records = std::move(std::get<std::vector<new_record>>(alone.action));
    part.bytes = *bytes;
    whole_.push_back(std::move(part));
  }
}

void cargo::reach(seqnum end) {
  open_.reset();
  seen_ = std::max(seen_, end);
}

cargo::load cargo::take(const std::string& manifests_book) {
  std::vector<new_record> records{{manifests_book}};
  std::vector<listed_part> listed;
  for (std::size_t bytes = 0; !whole_.empty(); whole_.pop_front()) {
    gathered& next = whole_.front();
    bytes += next.bytes;
    if (!listed.empty() &&
        (bytes > shared_bytes || records.size() + next.records.size() > part_records)) {
      break;
    }
    listed.push_back({next.id, next.choice, next.records.size()});
    std::ranges::move(next.records, std::back_inserter(records));
  }
  records.front().data = encode_manifest(listed);
  records.resize(listed.empty() ? 0 : records.size());
  const seqnum left = has_parts() ? whole_.front().id : (open_ ? open_->id : after(seen_));
  return {std::move(records), listed.size(), before(left)};
}

}  // namespace quipu::relay
