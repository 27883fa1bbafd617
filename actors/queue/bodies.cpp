#include "actors/queue/bodies.hpp"

namespace quipu::queues {
namespace {

constexpr std::size_t round_bytes = 16_MiB;
constexpr std::size_t most_spans = 1024;
/// Well within a page, so that all spans are read at once.
constexpr std::size_t span_bytes = 256_KiB;

}  // namespace

void bodies::want(const pick& picked) {
  const held_message& held = picked.message;
  if (!found_.try_emplace(held.place).second) {
    return;
  }
  bytes_ += held.bytes;
  if (picked.is_fresh) {
    auto& growing = growing_.at(held.stream.number);
    if (growing && spans_[*growing].bytes < span_bytes) {
      span& grown = spans_[*growing];
      grown.last = held.place;
      ++grown.count;
      grown.bytes += held.bytes;
      return;
    }
    growing = spans_.size();
  }
  spans_.push_back({held.stream, held.place, held.place, 1, held.bytes});
}

bool bodies::full() const {
  return bytes_ >= round_bytes || spans_.size() >= most_spans;
}

void bodies::fetch(errands& io) {
  for (const span& each : spans_) {
    io.read_pages({.tag = each.stream.tag(), .from = each.first, .to = each.last}, each.count,
                  [this](page& found) {
                    for (record& body : found.records) {
                      found_[body.seq] = std::move(body.data);
                    }
                  });
  }
}

std::string_view bodies::of(const held_message& held) const {
  return found_.at(held.place);
}

}  // namespace quipu::queues
