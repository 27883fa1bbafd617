#pragma once

#include <map>

#include "actors/index/retention.hpp"
#include "actors/index/sweeper.hpp"
#include "actors/role.hpp"
#include "actors/tuning.hpp"

namespace quipu {

/// The part of one color's index that is on disk. It lives in one of two tables, so that a peer's
/// index can be copied into the other, and this one given up only when that is complete.
class index_store {
public:
  index_store(table_store& store, color_id color, const tuning& tuned)
      : store_{store}, color_{color}, chunk_runs_{tuned.chunk_runs} {}

  void receive(const envelope& mail, outbox& out);
  void wake(outbox& out);
  /// Removes both of its tables, which must not be open.
  result<> destroy();
  boost::json::object inspect() const;

private:
  /// A copy that is coming in from a peer.
  struct import {
    address source;
    std::unique_ptr<table> rows;
    std::uint32_t page = 0;
    instant deadline;
  };

  /// A copy that a peer is taking.
  struct snapshot {
    std::uint64_t id = 0;
    std::unique_ptr<cursor> rows;
    std::uint32_t page = 0;
    instant deadline;
  };

  result<> on(wire::Open::Reader request, outbox& out);
  result<> on(wire::Checkpoint::Reader checkpoint, outbox& out);
  result<> on(wire::IndexRows::Reader page, outbox& out);
  result<> on(wire::ReadIndex::Reader request, const address& peer, outbox& out);
  result<> look_up(const envelope& mail, outbox& out);

  result<> open_newest();
  void ask_for_page(outbox& out);
  result<> finish_opening(outbox& out);
  result<> sweep(outbox& out);
  result<> describe(wire::Stored::Builder to);
  result<> report_stored(outbox& out);
  void close();
  void check(const result<>& done, outbox& out);

  std::string table_name(unsigned slot) const;
  address engine(const outbox& out) const { return {out.self.node, role_kind::engine, color_}; }

  table_store& store_;
  color_id color_;
  std::size_t chunk_runs_;
  std::uint64_t nonce_ = 0;

  unsigned slot_ = 0;
  std::unique_ptr<table> rows_;
  std::optional<mark> saved_;
  std::optional<import> import_;
  std::map<node_id, snapshot> snapshots_;

  sweeper sweeper_;
  bool sweeping_ = false;
  retention_check retention_;
};

}  // namespace quipu
