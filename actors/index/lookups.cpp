#include "actors/index/lookups.hpp"

namespace quipu {
namespace {

/// Neighbouring chunks of a stream, which hold all its records in [from, through].
struct stretch {
  seqnum from{};
  seqnum through{};
  std::string runs;
};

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
      found.from = after(end_of_chunk(chunk.key()));
      break;
    }
    earlier += chunk.value().size();
    found.runs.insert(0, chunk.value());
  }
  return found;
}

/// Most loads of a library's tag are for its last record, or find that it has none. Its tail row
/// answers those, and the table's filter tells that a row is absent without reading anything.
std::optional<stretch> read_tail(const std::optional<run>& tail, wire::Load::Stream::Reader want) {
  if (!tail) {
    return stretch{no_seqnum, max_seqnum};
  }
  if (seqnum{want.getAt()} >= tail->first && (!want.getReverse() || want.getRuns() == 1)) {
    return stretch{tail->first, max_seqnum, std::string{bytes_of({&*tail, 1})}};
  }
  return std::nullopt;
}

stretch read_chunks(index_work& work, wire::Load::Stream::Reader want, seqnum trimmed) {
  const std::string prefix = row_key(row_kind::chunk, view_of(want.getKey()));
  const std::size_t bytes = want.getRuns() * sizeof(run);
  // Starting above the trim point spares the walk over erased rows.
  const seqnum at = std::max(seqnum{want.getAt()}, trimmed);
  return want.getReverse() ? read_backward(work, prefix, at, bytes)
                           : read_forward(work, prefix, at, bytes);
}

void load_stream(index_work& work, wire::Load::Stream::Reader want, const mark& saved,
                 wire::Loaded::Stream::Builder to) {
  const auto stream = view_of(want.getKey());
  const seqnum trimmed = trim_point(work, stream);
  to.setKey(want.getKey());
  to.setTrimmed(raw(trimmed));
  if (want.getRuns() == 0) {
    return;
  }
  auto from_tail = is_library_tag(stream) ? read_tail(tail_of(work, stream), want) : std::nullopt;
  const stretch found = from_tail ? std::move(*from_tail) : read_chunks(work, want, trimmed);
  to.setFrom(raw(found.from));
  to.setThrough(raw(std::min(found.through, saved.position())));
  to.setRuns(as_data(found.runs));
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

std::vector<run> live_parts(index_work& work, const run& named) {
  const live_records live = live_records::from(work.get(manifest_key(named.batch_in({}))));
  std::vector<run> parts;
  for (std::uint32_t start = 0; start < named.count; ++start) {
    std::uint32_t end = start;
    while (end < named.count && live.has(named.index + end)) {
      ++end;
    }
    if (end > start) {
      parts.push_back(named.slice(after(named.first, start), after(named.first, end - 1)));
      start = end;
    }
  }
  return parts;
}

message answer(index_work& work, wire::Sift::Reader request, const mark& saved) {
  std::vector<run> kept;
  for (const run& each : runs_from(view_of(request.getRuns()))) {
    const auto parts =
        each.owns || each.first > saved.position() ? std::vector{each} : live_parts(work, each);
    request.getReverse() ? kept.insert(kept.end(), parts.rbegin(), parts.rend())
                         : kept.insert(kept.end(), parts.begin(), parts.end());
  }
  draft<wire::Sift> sifted{kept.size() * sizeof(run)};
  sifted->setId(request.getId());
  sifted->setRuns(as_data(bytes_of(kept)));
  return sifted.done();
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
