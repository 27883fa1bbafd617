#include "actors/index/index_store.hpp"

#include <fmt/format.h>

#include "actors/index/checkpoint.hpp"
#include "actors/index/listings.hpp"
#include "actors/index/lookups.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration copy_patience = 3s;
constexpr std::size_t page_bytes = 1_MiB;

struct opened_table {
  std::unique_ptr<table> rows;
  std::optional<mark> saved;

  seqnum position() const { return saved ? saved->position() : no_seqnum; }
};

result<opened_table> open_table(table_store& store, const std::string& name) {
  return store.open(name).and_then([](std::unique_ptr<table> rows) {
    return saved_mark(*rows).map([&](auto saved) {
      return opened_table{std::move(rows), std::move(saved)};
    });
  });
}

}  // namespace

void index_store::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Open>()) {
    check(on(mail.body.as<wire::Open>(), out), out);
  } else if (import_) {
    if (mail.body.is<wire::IndexRows>()) {
      check(on(mail.body.as<wire::IndexRows>(), out), out);
    }
  } else if (rows_ && mail.body.is<wire::Checkpoint>()) {
    check(on(mail.body.as<wire::Checkpoint>(), out), out);
  } else if (rows_ && mail.body.is<wire::ReadIndex>()) {
    check(on(mail.body.as<wire::ReadIndex>(), mail.from, out), out);
  } else if (rows_) {
    check(look_up(mail, out), out);
  }
}

void index_store::wake(outbox& out) {
  std::erase_if(snapshots_, [&](const auto& each) { return each.second.deadline <= out.now; });
  if (import_ && import_->deadline <= out.now) {
    import_.reset();
    check(finish_opening(out), out);
  } else if (sweeping_) {
    check(sweep(out), out);
  }
  if (import_ || !snapshots_.empty()) {
    out.wake_in(copy_patience / 4);
  }
}

result<> index_store::on(wire::Open::Reader request, outbox& out) {
  close();
  nonce_ = request.getNonce();
  if (auto opened = open_newest(); !opened || request.getCopyFrom() == 0) {
    return opened.and_then([&] { return finish_opening(out); });
  }
  const std::string spare = table_name(1 - slot_);
  return store_.destroy(spare).and_then([&] { return store_.open(spare); }).map([&](auto rows) {
    import_ = import{{node_id{request.getCopyFrom()}, role_kind::tables}, std::move(rows)};
    ask_for_page(out);
  });
}

// A table that is damaged is left as it is until a copy can take its place.
result<> index_store::open_newest() {
  std::array<result<opened_table>, 2> slots;
  for (const unsigned slot : {0U, 1U}) {
    if (store_.exists(table_name(slot))) {
      slots.at(slot) = open_table(store_, table_name(slot));
    }
    if (!slots.at(slot) && slots.at(slot).error().code != error_code::damaged) {
      return fail(slots.at(slot).error());
    }
  }
  slot_ = slots[1] && (!slots[0] || slots[1]->position() > slots[0]->position()) ? 1 : 0;
  auto& newest = slots.at(slot_);
  if (!newest || !newest->saved) {
    newest = opened_table{};
    newest = store_.destroy(table_name(slot_)).and_then([&] {
      return open_table(store_, table_name(slot_));
    });
  }
  return newest.map([&](opened_table& chosen) {
    rows_ = std::move(chosen.rows);
    saved_ = std::move(chosen.saved);
  });
}

void index_store::ask_for_page(outbox& out) {
  draft<wire::ReadIndex> request;
  request->setId(nonce_);
  request->setColor(raw(color_));
  request->setPage(import_->page++);
  out.send(import_->source, request.done());
  import_->deadline = out.now + copy_patience;
  out.wake_at(import_->deadline);
}

result<> index_store::on(wire::IndexRows::Reader page, outbox& out) {
  if (page.getId() != nonce_) {
    return {};
  }
  index_work work{*import_->rows};
  for (const auto row : page.getRows()) {
    work.put(std::string{view_of(row.getKey())}, std::string{view_of(row.getValue())});
  }
  if (auto written = work.finish(); !written || page.getMore()) {
    return written.map([&] { ask_for_page(out); });
  }
  rows_ = std::move(import_->rows);
  import_.reset();
  return store_.destroy(table_name(std::exchange(slot_, 1 - slot_)))
      .and_then([&] { return saved_mark(*rows_); })
      .and_then([&](std::optional<mark> saved) {
        saved_ = std::move(saved);
        return finish_opening(out);
      });
}

result<> index_store::on(wire::ReadIndex::Reader request, const address& peer, outbox& out) {
  if (request.getPage() == 0 && saved_) {
    snapshots_[peer.node] = {request.getId(), rows_->scan()};
    snapshots_[peer.node].rows->seek("");
  }
  const auto found = snapshots_.find(peer.node);
  if (found == snapshots_.end() || found->second.id != request.getId() ||
      found->second.page++ != request.getPage()) {
    return {};
  }
  found->second.deadline = out.now + copy_patience;
  out.wake_at(found->second.deadline);
  cursor& row = *found->second.rows;
  std::vector<std::pair<std::string, std::string>> rows;
  for (std::size_t bytes = 0; bytes < page_bytes && row.valid(); row.next()) {
    bytes += row.key().size() + row.value().size() + 32;
    rows.emplace_back(row.key(), row.value());
  }
  draft<wire::IndexRows> page{rows.size() * 128};
  page->setId(request.getId());
  page->setColor(raw(color_));
  page->setMore(row.valid());
  write_each(page->initRows(rows.size()), rows, [](auto stored, const auto& each) {
    stored.setKey(as_data(each.first));
    stored.setValue(as_data(each.second));
  });
  return row.status().map([&] { out.send(peer, page.done()); });
}

result<> index_store::finish_opening(outbox& out) {
  draft<wire::Opened> opened{256};
  opened->setNonce(nonce_);
  return describe(opened->initStored()).map([&] {
    out.send(engine(out), opened.done());
    sweeper_.on_opened();
    sweeping_ = saved_.has_value();
    out.wake_at(out.now);
  });
}

result<> index_store::on(wire::Checkpoint::Reader checkpoint, outbox& out) {
  index_work work{*rows_};
  save_checkpoint(work, checkpoint, chunk_runs_);
  return work.finish().and_then([&] {
    saved_ = mark_from(checkpoint.getMark());
    sweeping_ = true;
    out.wake_at(out.now);
    return report_stored(out);
  });
}

result<> index_store::look_up(const envelope& mail, outbox& out) {
  index_work work{*rows_};
  std::optional<message> reply;
  if (mail.body.is<wire::FindExpired>()) {
    reply = retention_.find_expired(work, log_time_at(mail.body.as<wire::FindExpired>().getNow()));
  }
  mail.body.visit<wire::Load, wire::Sift, wire::ListBooks, wire::ListTags, wire::ListManifest>(
      [&](auto request) { reply = answer(work, request, saved_.value_or(mark{})); });
  return work.finish().map([&] {
    if (reply) {
      out.send(mail.from, *reply);
    }
  });
}

result<> index_store::sweep(outbox& out) {
  const std::uint64_t deaths = sweeper_.deaths();
  return sweeper_.step(*rows_, saved_->time).and_then([&](bool worked) {
    sweeping_ = worked;
    if (worked) {
      out.wake_at(out.now);
    }
    return sweeper_.deaths() == deaths ? result<>{} : report_stored(out);
  });
}

result<> index_store::describe(wire::Stored::Builder to) {
  index_work work{*rows_};
  const std::string retentions = row_key(row_kind::retention);
  write(to.initMark(), saved_.value_or(mark{}));
  to.setDeaths(sweeper_.deaths());
  to.setRetains(work.seek(retentions).within(retentions));
  return work.finish();
}

result<> index_store::report_stored(outbox& out) {
  draft<wire::Stored> stored{256};
  return describe(*stored).map([&] { out.send(engine(out), stored.done()); });
}

result<> index_store::destroy() {
  return store_.destroy(table_name(0)).and_then([&] { return store_.destroy(table_name(1)); });
}

void index_store::close() {
  snapshots_.clear();
  import_.reset();
  rows_.reset();
  saved_.reset();
  sweeping_ = false;
}

void index_store::check(const result<>& done, outbox& out) {
  if (done) {
    return;
  }
  close();
  draft<wire::IndexFailed> failed{done.error().message.size()};
  failed->setNonce(nonce_);
  failed->setDamaged(done.error().code == error_code::damaged);
  failed->setWhy(as_text(done.error().message));
  out.send(engine(out), failed.done());
}

std::string index_store::table_name(unsigned slot) const {
  return fmt::format("index-{}-{}", raw(color_), slot);
}

boost::json::object index_store::inspect() const {
  return {{"color_id", raw(color_)},
          {"open", rows_ != nullptr},
          {"saved", std::to_string(saved_ ? raw(saved_->position()) : 0)},
          {"copying", import_.has_value()},
          {"sweeping", sweeping_}};
}

}  // namespace quipu
