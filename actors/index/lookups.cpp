#include "actors/index/lookups.hpp"

#include <map>

#include "actors/index/run.hpp"
#include "messages/client.capnp.h"

namespace quipu {
namespace {

/// Neighbouring chunks of a stream, which hold all its records in [from, through].
struct stretch {
  seqnum from{};
  seqnum through{};
  std::string runs;
};

seqnum last_in_chunk(std::string_view key) {
  return seqnum_in(key.substr(key.size() - sizeof(seqnum)));
}

stretch read_forward(index_work& work, const std::string& prefix, seqnum at, std::size_t bytes) {
  stretch found{at, max_seqnum};
  for (auto& chunk = work.seek(row_key(prefix, at)); chunk.within(prefix); chunk.next()) {
    if (found.runs.size() >= bytes) {
      found.through = before(runs_from(chunk.value().substr(0, sizeof(run))).front().first);
      break;
    }
    found.runs += chunk.value();
  }
  if (!found.runs.empty()) {
    found.from = std::min(at, runs_from(found.runs.substr(0, sizeof(run))).front().first);
  }
  return found;
}

stretch read_backward(index_work& work, const std::string& prefix, seqnum at, std::size_t bytes) {
  // The chunk that holds `at`, if one does, is the first that does not end before it.
  stretch found = read_forward(work, prefix, at, 1);
  found.from = no_seqnum;
  std::size_t earlier = 0;
  for (auto& chunk = work.seek_before(row_key(prefix, at)); chunk.within(prefix);
       chunk.previous()) {
    if (earlier >= bytes) {
      found.from = after(last_in_chunk(chunk.key()));
      break;
    }
    earlier += chunk.value().size();
    found.runs.insert(0, chunk.value());
  }
  return found;
}

void load_stream(index_work& work, wire::Load::Stream::Reader want, const mark& saved,
                 wire::Loaded::Stream::Builder to) {
  const auto stream = view_of(want.getKey());
  const seqnum trimmed = seqnum_in(work.get(row_key(row_kind::trim, stream)));
  to.setKey(want.getKey());
  to.setTrimmed(raw(trimmed));
  if (want.getRuns() == 0) {
    return;
  }
  const std::string prefix = row_key(row_kind::chunk, stream);
  const std::size_t bytes = want.getRuns() * sizeof(run);
  // Starting above the trim point spares the walk over erased rows.
  const seqnum at = std::max(seqnum{want.getAt()}, trimmed);
  const stretch found = want.getReverse() ? read_backward(work, prefix, at, bytes)
                                          : read_forward(work, prefix, at, bytes);
  to.setFrom(raw(found.from));
  to.setThrough(raw(std::min(found.through, saved.position())));
  to.setRuns(as_data(found.runs));
}

/// The first `limit` rows of a kind after the one named `after`, by name.
template <class Keep>
std::map<std::string, std::string> rows_after(index_work& work, row_kind kind,
                                              std::string_view after, std::size_t limit,
                                              Keep&& keep) {
  std::map<std::string, std::string> rows;
  auto& row = work.seek(row_key(kind, after, '\0'));
  for (; rows.size() < limit && row.within(row_key(kind)); row.next()) {
    if (keep(row.value())) {
      rows.emplace(row.key().substr(1), row.value());
    }
  }
  return rows;
}

}  // namespace

message answer(index_work& work, wire::Load::Reader load, const mark& saved) {
  draft<wire::Loaded> loaded{4096};
  write_each(loaded->initStreams(load.getStreams().size()), load.getStreams(),
             [&](auto stored, auto want) { load_stream(work, want, saved, stored); });
  write_each(loaded->initRows(load.getRows().size()), load.getRows(), [&](auto stored, auto want) {
    stored.setKey(want.getKey());
    stored.setValue(as_data(work.get(view_of(want.getKey()))));
  });
  return loaded.done();
}

// A book is listed if it has been written since it was last deleted, or has a retention.
message answer(index_work& work, wire::ListBooks::Reader request, const mark& /*saved*/) {
  const auto after = view_of(request.getAfter());
  const std::size_t limit = request.getLimit();
  const auto is_written = [](std::string_view value) {
    const book_row book = book_row::from(value);
    return book.last > book.deleted;
  };
  auto books = rows_after(work, row_kind::book, after, limit + 1, is_written);
  const auto retained =
      rows_after(work, row_kind::retention, after, limit + 1, [](auto) { return true; });
  for (const auto& [name, policy] : retained) {
    books.try_emplace(name);
  }
  draft<wire::Page> page{books.size() * 96};
  page->setId(request.getId());
  page->setHasNext(books.size() > limit);
  books.erase(std::next(books.begin(), std::ssize(books) > request.getLimit() ? request.getLimit()
                                                                              : std::ssize(books)),
              books.end());
  write_each(page->initBooks(books.size()), books, [&](auto stored, const auto& each) {
    stored.setName(as_text(each.first));
    stored.setLast(raw(book_row::from(each.second).last));
    if (const auto policy = retained.find(each.first); policy != retained.end()) {
      const message row = body_of<wire::RetentionRow>(policy->second);
      stored.setRetention(row.as<wire::RetentionRow>().getRetention());
    }
  });
  return page.done();
}

message answer(index_work& work, wire::ListManifest::Reader request, const mark& saved) {
  const std::string prefix = row_key(row_kind::manifest);
  std::vector<std::pair<std::string, live_records>> batches;
  auto& row = work.seek(manifest_key({lane_from(request.getFrom()), request.getNumber()}));
  for (; batches.size() < request.getLimit() && row.within(prefix); row.next()) {
    batches.emplace_back(row.key().substr(1), live_records::from(row.value()));
  }
  draft<wire::Manifest> manifest{batches.size() * 64};
  manifest->setId(request.getId());
  manifest->setMore(row.within(prefix));
  write(manifest->initMark(), saved);
  write_each(manifest->initBatches(batches.size()), batches, [](auto stored, const auto& each) {
    std::string_view key = each.first;
    stored.setTerm(take<std::uint32_t>(key));
    stored.setShard(take<std::uint16_t>(key));
    stored.setNumber(take<std::uint32_t>(key));
    stored.setLiveBytes(each.second.bytes);
    stored.setLive(as_data(each.second.bits));
  });
  return manifest.done();
}

}  // namespace quipu
