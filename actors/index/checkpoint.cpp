#include "actors/index/checkpoint.hpp"

#include <map>

#include <fmt/format.h>

#include "actors/index/run.hpp"

namespace quipu {
namespace {

constexpr std::uint32_t format_version = 2;

using stream_change = wire::Checkpoint::Stream::Reader;
using manifest = std::map<frame_key, live_records>;

void save_chunks(index_work& work, std::string_view stream, std::span<const run> runs,
                 std::size_t chunk_runs) {
  if (!runs.empty() && is_library_tag(stream)) {
    work.put(row_key(row_kind::tail, stream), std::string{bytes_of(runs.last(1))});
  }
  while (!runs.empty()) {
    const auto chunk = runs.first(std::min(runs.size(), chunk_runs));
    work.put(row_key(row_kind::chunk, stream, chunk.back().last()), std::string{bytes_of(chunk)});
    runs = runs.subspan(chunk.size());
  }
}

// Jobs sort by their checkpoint, so the sweeper never walks back over those that it has erased.
void save_trim(index_work& work, std::string_view stream, seqnum trimmed, seqnum position) {
  work.put(row_key(row_kind::stream_sweep, position, stream), row_key(trim_point(work, stream)));
  work.put(row_key(row_kind::trim, stream), row_key(trimmed));
}

void add_owned(manifest& batches, std::span<const run> runs) {
  for (const run& each : runs) {
    if (each.owns) {
      live_records& live = batches[each.batch_in({})];
      live.bytes += each.bytes;
      live.set(each.index, each.count, true);
    }
  }
}

void save_book(index_work& work, stream_change change, std::span<const run> runs) {
  const std::string key = row_key(row_kind::book, book_of(view_of(change.getKey())));
  book_row book = book_row::from(work.get(key));
  for (const run& each : runs) {
    book.last = each.last();
    book.records += each.count;
    book.bytes += each.bytes;
  }
  book.deleted = std::max(book.deleted, seqnum{change.getDeleted()});
  work.put(key, book.value());
}

void save_row(index_work& work, std::string_view key, std::string_view value) {
  if (value.empty()) {
    work.erase(std::string{key});
    return;
  }
  work.put(std::string{key}, std::string{value});
  if (expiry_of(value) != log_time::max()) {
    // By the hour, so that a row that is written again and again has few of these.
    const log_time due = std::chrono::ceil<std::chrono::hours>(expiry_of(value));
    work.put(row_key(row_kind::expiry, raw(due), key), "");
  }
}

}  // namespace

void save_checkpoint(index_work& work, wire::Checkpoint::Reader checkpoint,
                     std::size_t chunk_runs) {
  // Rows go into a table faster in order.
  std::vector<std::pair<std::string_view, capnp::uint>> order;
  for (const auto change : checkpoint.getStreams()) {
    order.emplace_back(view_of(change.getKey()), order.size());
  }
  std::ranges::sort(order);

  const seqnum position = mark_from(checkpoint.getMark()).position();
  manifest batches;
  for (const auto& [stream, index] : order) {
    const auto change = checkpoint.getStreams()[index];
    const std::vector<run> runs = runs_from(view_of(change.getRuns()));
    save_chunks(work, stream, runs, chunk_runs);
    add_owned(batches, runs);
    if (change.getTrimmed() != 0) {
      save_trim(work, stream, seqnum{change.getTrimmed()}, position);
    }
    if (is_whole_book(stream) && book_of(stream) != whole_color &&
        (!runs.empty() || change.getDeleted() != 0)) {
      save_book(work, change, runs);
    }
  }
  for (const auto& [batch, live] : batches) {
    work.put(manifest_key(batch), live.value());
  }
  for (const auto row : checkpoint.getRows()) {
    save_row(work, view_of(row.getKey()), view_of(row.getValue()));
  }
  draft<wire::IndexRow> row{256};
  row->setVersion(format_version);
  row->setMark(checkpoint.getMark());
  work.put(row_key(row_kind::index), std::string{row.done().bytes().view()});
}

result<std::optional<mark>> saved_mark(table& rows) {
  const auto value = rows.get(row_key(row_kind::index));
  if (!value || !*value) {
    return value.map([](const auto&) { return std::optional<mark>{}; });
  }
  const message body = message::of<wire::IndexRow>(buffer::copy_of(**value));
  const auto row = body.as<wire::IndexRow>();
  if (row.getVersion() != format_version) {
    return fail(error_code::invalid,
                fmt::format("the index has format {}, and this program reads {}: upgrade it",
                            row.getVersion(), format_version));
  }
  return mark_from(row.getMark());
}

}  // namespace quipu
