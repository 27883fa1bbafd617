#include "actors/flow/transactions.hpp"

#include <fmt/format.h>

namespace quipu::flow {
namespace {

constexpr std::size_t most_cells = 256;
constexpr std::size_t transaction_bytes = 2_MiB;

std::string transaction_key(const std::string& name) {
  return "t/" + name;
}

std::string cells_prefix(const std::string& name) {
  return "c/" + name + "/";
}

std::string object_cell_key(const events::opened& effect) {
  return fmt::format("{}o/{}/{}", cells_prefix(effect.transaction), effect.name, effect.key);
}

}  // namespace

fault conflict() {
  return {"conflict", "the transaction lost a conflict with another, and is rolled back"};
}

void transactions::begin(const std::string& name, std::string age) {
  table_.put(transaction_key(name), transaction_row{std::move(age)});
}

const transaction_row* transactions::find(const std::string& name) const {
  return table_.find<transaction_row>(transaction_key(name));
}

void transactions::doom(const std::string& name) {
  if (const transaction_row* found = find(name)) {
    table_.put(transaction_key(name), transaction_row{found->age, true});
  }
}

void transactions::end(const std::string& name) {
  if (find(name) != nullptr) {
    table_.erase(transaction_key(name));
    table_.erase_all(cells_prefix(name));
    locks_.release(name);
  }
}

void transactions::end_run(const std::string& run_key) {
  table_.erase_all(transaction_key(run_key + '-'));
  table_.erase_all("c/" + run_key + '-');
  locks_.release_run(run_key);
}

const cell_row* transactions::cell_for(const events::opened& effect) const {
  return table_.find<cell_row>(object_cell_key(effect));
}

// The limits are on all of one run's transactions together, which its end erases in one entry.
result<> transactions::keep(cell_row cell) {
  const events::opened& effect = *cell.effect;
  const std::string key = is_on_object(effect.kind)
                              ? object_cell_key(effect)
                              : cells_prefix(effect.transaction) + "q/" + tenure_.next_serial();
  std::size_t count = 1;
  std::size_t bytes = size_of(key, cell);
  const std::string run_key = effect.transaction.substr(0, effect.transaction.find('-'));
  for (const auto& [other, value] : table_.scan("c/" + run_key + '-')) {
    count += other == key ? 0 : 1;
    bytes += other == key ? 0 : size_of(other, value);
  }
  if (count > most_cells || bytes > transaction_bytes) {
    return fail(error_code::too_large,
                fmt::format("a run's transactions may hold {} objects and messages, of {} bytes in "
                            "all: split this one",
                            most_cells, transaction_bytes));
  }
  table_.put(key, std::move(cell));
  return {};
}

std::vector<cell_row> transactions::cells(const std::string& name) const {
  std::vector<cell_row> found;
  table_.for_each<cell_row>(
      cells_prefix(name),
      [&](const std::string& /*key*/, const cell_row& each) { found.push_back(each); });
  return found;
}

}  // namespace quipu::flow
