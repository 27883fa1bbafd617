#include "actors/flow/records.hpp"

#include <fmt/format.h>
#include <kj/debug.h>

#include "actors/flow/records.capnp.h"
#include "messages/flow/codec.hpp"

namespace quipu::flow {
namespace {

constexpr std::uint16_t record_version = 1;

struct row_writer {
  schema::Row::Builder to;

  void operator()(std::monostate /*erased*/) { to.setErased(); }

  void operator()(const run_row& from) {
    auto stored = to.initRun();
    stored.setStatus(raw(from.status));
    stored.setSince(raw(from.since));
    stored.setDue(raw(from.due));
    stored.setLease(from.lease.count());
    stored.setVersion(as_text(from.version));
  }

  void operator()(const claim_row& from) {
    auto stored = to.initClaim();
    stored.setOwner(as_text(from.owner));
    stored.setLock(as_text(from.lock));
    stored.setRun(as_text(from.run));
    stored.setAge(as_text(from.age));
  }

  void operator()(const notice_row& from) {
    auto stored = to.initNotice();
    stored.setRun(as_text(from.run));
    stored.setChild(as_text(from.child));
    write(stored.initEvent(), *from.told);
  }

  void operator()(const transaction_row& from) {
    auto stored = to.initTransaction();
    stored.setAge(as_text(from.age));
    stored.setDoomed(from.doomed);
  }

  void operator()(const cell_row& from) {
    auto stored = to.initCell();
    write(stored.initEffect(), *from.effect);
    stored.setVersion(raw(from.version));
  }

  void operator()(const settings_row& from) {
    write(to.initSettings(), flow_settings{from.retention, from.endpoints});
  }
};

struct row_sizer {
  std::size_t operator()(std::monostate /*erased*/) const { return 0; }
  std::size_t operator()(const run_row& each) const { return each.version.size(); }
  std::size_t operator()(const notice_row& each) const {
    return each.run.size() + each.child.size() + size_of(*each.told);
  }
  std::size_t operator()(const claim_row& each) const {
    return each.owner.size() + each.lock.size() + each.run.size() + each.age.size();
  }
  std::size_t operator()(const transaction_row& each) const { return each.age.size(); }
  std::size_t operator()(const cell_row& each) const { return size_of(*each.effect); }
  std::size_t operator()(const settings_row& each) const { return 3_KiB * each.endpoints.size(); }
};

cell_row cell_from(schema::Row::Cell::Reader stored) {
  event effect = event_from(stored.getEffect());
  KJ_REQUIRE(std::holds_alternative<events::opened>(effect));
  return {std::make_shared<events::opened>(std::get<events::opened>(std::move(effect))),
          seqnum{stored.getVersion()}};
}

row row_from(schema::Row::Reader stored) {
  switch (stored.which()) {
  case schema::Row::RUN: {
    const auto run = stored.getRun();
    return run_row{status_from(run.getStatus()), log_time_at(run.getSince()),
                   log_time_at(run.getDue()), duration{run.getLease()},
                   string_of(run.getVersion())};
  }
  case schema::Row::CLAIM: {
    const auto claim = stored.getClaim();
    return claim_row{string_of(claim.getOwner()), string_of(claim.getLock()),
                     string_of(claim.getRun()), string_of(claim.getAge())};
  }
  case schema::Row::NOTICE: {
    const auto notice = stored.getNotice();
    return notice_row{string_of(notice.getRun()), string_of(notice.getChild()),
                      std::make_shared<event>(event_from(notice.getEvent()))};
  }
  case schema::Row::TRANSACTION:
    return transaction_row{string_of(stored.getTransaction().getAge()),
                           stored.getTransaction().getDoomed()};
  case schema::Row::CELL:
    return cell_from(stored.getCell());
  case schema::Row::SETTINGS: {
    flow_settings settings = decode(stored.getSettings());
    return settings_row{settings.retention, std::move(settings.endpoints)};
  }
  default:
    return {};
  }
}

template <class Fill>
std::string write_record(std::size_t expected_bytes, const Fill& fill) {
  draft<schema::Record> record{expected_bytes};
  record->setVersion(record_version);
  fill(*record);
  return std::string{record.done().bytes().view()};
}

template <class Read>
auto read_record(std::string_view data, const Read& read) {
  using contents = decltype(read(schema::Record::Reader{}));
  const auto record = message::checked(capnp::typeId<schema::Record>(), buffer::copy_of(data));
  try {
    const bool is_known = record && record->as<schema::Record>().getVersion() == record_version;
    return is_known ? read(record->as<schema::Record>()) : contents{};
  } catch (const kj::Exception&) {
    return contents{};
  }
}

}  // namespace

std::string run_tag(std::string_view flow, std::string_view id) {
  return std::string{run_prefix}.append(flow).append(1, '/').append(id);
}

std::string ended_tag(std::string_view flow, run_status status) {
  return fmt::format("{}{}/{}", ended_prefix, flow, name_of(status));
}

std::string_view flow_in(std::string_view tag) {
  tag.remove_prefix(std::min(tag.size(), run_prefix.size()));
  return tag.substr(0, tag.find('/'));
}

std::string_view id_in(std::string_view tag) {
  return tag.substr(std::min(tag.size(), run_prefix.size() + flow_in(tag).size() + 1));
}

std::size_t size_of(std::string_view key, const row& value) {
  constexpr std::size_t overhead = 128;
  return overhead + key.size() + std::visit(row_sizer{}, value);
}

std::string events_record(std::span<const event> events) {
  std::size_t bytes = 0;
  for (const event& each : events) {
    bytes += size_of(each);
  }
  return write_record(bytes, [&](schema::Record::Builder to) {
    write_each(to.initEvents(events.size()), events,
               [](auto stored, const event& each) { write(stored, each); });
  });
}

std::string rows_record(std::span<const row_change> changes) {
  return write_record(160 * changes.size(), [&](schema::Record::Builder to) {
    write_each(to.initRows(changes.size()), changes, [](auto stored, const row_change& each) {
      stored.setKey(as_text(each.key));
      std::visit(row_writer{stored}, each.value);
    });
  });
}

std::string ended_record(std::span<const std::string> ids) {
  return write_record(48 * ids.size(), [&](schema::Record::Builder to) {
    auto stored = to.initEnded(ids.size());
    for (capnp::uint index = 0; index < stored.size(); ++index) {
      stored.set(index, as_text(ids[index]));
    }
  });
}

std::vector<event> events_in(std::string_view data) {
  return read_record(data, [](auto stored) { return read_each(stored.getEvents(), event_from); });
}

std::vector<row_change> rows_in(std::string_view data) {
  return read_record(data, [](auto stored) {
    return read_each(stored.getRows(), [](schema::Row::Reader each) {
      return row_change{string_of(each.getKey()), row_from(each)};
    });
  });
}

std::vector<std::string> ended_in(std::string_view data) {
  return read_record(data, [](auto stored) { return read_each(stored.getEnded(), string_of); });
}

}  // namespace quipu::flow
