#pragma once

#include "actors/role.hpp"
#include "messages/index.capnp.h"
#include "messages/repair.capnp.h"
#include "storage/table.hpp"

namespace quipu {

/// A node's backup of auxiliary data. It is best-effort, so any error just starts it afresh.
class aux_table {
public:
  explicit aux_table(table_store& store) : store_{store} {}

  void on(wire::Aux::Reader request, const address& engine);
  void on(wire::ForgetAux::Reader dropped);
  void forget(color_id color);
  /// Writes what has gathered, and then answers.
  void flush(outbox& out);

private:
  struct request {
    address engine;
    std::uint64_t id = 0;
    /// The row to answer with, or empty if the request was a write.
    std::string key;
  };

  void erase_within(cursor& row, const std::string& prefix);
  bool open(bool create);
  void check(const result<>& done);

  table_store& store_;
  std::unique_ptr<table> rows_;
  std::vector<row_change> changes_;
  std::vector<request> requests_;
};

}  // namespace quipu
