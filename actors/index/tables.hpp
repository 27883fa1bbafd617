#pragma once

#include <map>
#include <set>

#include "actors/index/aux_table.hpp"
#include "actors/index/index_store.hpp"
#include "messages/view.capnp.h"

namespace quipu {

/// Does the disk work of a node's indexes and auxiliary data, so that no engine has to wait for it.
class tables final : public role {
public:
  tables(table_store& store, const tuning& tuned) : store_{store}, tuned_{tuned}, aux_{store} {}

  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override { aux_.flush(out); }
  void wake(outbox& out) override;
  boost::json::object inspect() const override;

private:
  void on(wire::Colors::Reader colors);

  table_store& store_;
  tuning tuned_;
  std::map<color_id, index_store> indexes_;
  std::set<color_id> removed_;
  aux_table aux_;
};

}  // namespace quipu
