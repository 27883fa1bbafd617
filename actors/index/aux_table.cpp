#include "actors/index/aux_table.hpp"

#include "messages/frames.hpp"
#include "storage/row_key.hpp"

namespace quipu {
namespace {

/// The digit is the format's version.
constexpr const char* table_name = "aux-1";

std::string batch_prefix(const lane& where, std::uint32_t batch) {
  return row_key(where.color, where.term, where.shard, batch);
}

}  // namespace

void aux_table::on(wire::Aux::Reader request, const address& engine) {
  std::string key =
      row_key(batch_prefix(lane_from(request.getLane()), request.getBatch()), request.getIndex());
  if (request.hasValue()) {
    changes_.push_back({std::exchange(key, {}), std::string{view_of(request.getValue())}});
  }
  requests_.push_back({engine, request.getId(), std::move(key)});
}

void aux_table::on(wire::ForgetAux::Reader dropped) {
  if (!open(false)) {
    return;
  }
  const auto row = rows_->scan();
  for (const std::uint32_t batch : dropped.getNumbers()) {
    erase_within(*row, batch_prefix(lane_from(dropped.getLane()), batch));
  }
}

void aux_table::forget(color_id color) {
  if (open(false)) {
    erase_within(*rows_->scan(), row_key(color));
  }
}

void aux_table::erase_within(cursor& row, const std::string& prefix) {
  for (row.seek(prefix); row.within(prefix); row.next()) {
    changes_.push_back({std::string{row.key()}, std::nullopt});
  }
}

void aux_table::flush(outbox& out) {
  if (const auto changes = std::exchange(changes_, {}); !changes.empty() && open(true)) {
    check(rows_->write(changes));
  }
  for (const request& each : std::exchange(requests_, {})) {
    draft<wire::AuxReply> reply;
    reply->setId(each.id);
    if (!each.key.empty() && open(false)) {
      check(rows_->get(each.key).map([&](const std::optional<std::string>& value) {
        if (value) {
          reply->setValue(as_data(*value));
        }
      }));
    }
    out.send(each.engine, reply.done());
  }
}

bool aux_table::open(bool create) {
  if (!rows_ && (create || store_.exists(table_name))) {
    check(store_.open(table_name).map([&](auto opened) { rows_ = std::move(opened); }));
  }
  return rows_ != nullptr;
}

// A failed write would leave an older value to be read, so that too empties the table.
void aux_table::check(const result<>& done) {
  if (!done) {
    rows_.reset();
    std::ignore = store_.destroy(table_name);
  }
}

}  // namespace quipu
