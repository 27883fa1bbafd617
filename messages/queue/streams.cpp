#include "messages/queue/streams.hpp"

#include <fmt/compile.h>
#include <xxhash.h>

#include "messages/library.hpp"

namespace quipu::queues {

std::string stream::tag() const {
  switch (of) {
  case kind::lane:
    return fmt::format(FMT_COMPILE("in/{}"), number);
  case kind::shelf:
    // Padded, so that shelves are listed in the order of time.
    return fmt::format("{}{:014}", shelf_prefix, number);
  case kind::kept:
    return fmt::format("kept/{}", number);
  default:
    return fmt::format("pin/{}", number);
  }
}

std::string book_of(std::string_view queue) {
  return library_book(library::queue, queue);
}

std::size_t lane_of(std::string_view key) {
  return key.empty() ? 0 : 1 + XXH3_64bits(key.data(), key.size()) % most_shards;
}

std::uint32_t shard_of(std::size_t lane, std::uint32_t shards) {
  return lane == 0 ? 0 : (lane - 1) % shards;
}

new_record chore_for(std::string_view queue, chore_from writer) {
  return {chores_book, {std::string{queue}}, writer == chore_from::client ? "1" : ""};
}

bool is_from_client(const record& chore) {
  return !chore.data.empty();
}

}  // namespace quipu::queues
