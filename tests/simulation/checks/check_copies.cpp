#include "tests/simulation/checks/checker.hpp"
#include "tests/simulation/checks/operation_text.hpp"

namespace quipu::simulation {

void check_copies(const model& log, const std::vector<node*>& members, std::size_t copies) {
  std::vector<std::vector<record_id>> holdings;
  for (const node* each : members) {
    if (!each->storage.decayed) {
      holdings.push_back(each->storage.records());
    }
  }
  const std::size_t unchecked = members.size() - holdings.size();
  for (const book_info& book : log.books(max_seqnum)) {
    const seqnum trimmed = log.trimmed(book.name, "", max_seqnum);
    for (const record* each : log.records_of(book.name, "")) {
      const auto holds_it = [id = id_of(each->data).value()](const auto& held) {
        return std::ranges::binary_search(held, id);
      };
      const std::size_t found = std::ranges::count_if(holdings, holds_it);
      if (each->seq > trimmed && found + unchecked < copies) {
        throw violation{promise::durable, fmt::format("{} is on {} disks, and the status claims {}",
                                                      text_of(each->seq), found, copies)};
      }
    }
  }
}

}  // namespace quipu::simulation
