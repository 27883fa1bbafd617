#include "messages/queue/records.hpp"

#include <array>

#include <boost/endian/conversion.hpp>

#include "messages/queue/checks.hpp"
#include "messages/queue/streams.hpp"

namespace quipu::queues {
namespace {

constexpr unsigned char record_version = 1;
constexpr std::size_t trailer_bytes = 5;

wrapping wrapping_from(wire::queue::Envelope::Reader stored) {
  wrapping around{std::string{view_of(stored.getKey())}, std::string{view_of(stored.getTicket())},
                  duration{stored.getDelay()}};
  if (stored.hasOrigin()) {
    const auto from = stored.getOrigin();
    around.dead_letter = {std::string{view_of(from.getQueue())}, seqnum{from.getId()},
                          from.getAttempts(), std::string{view_of(from.getReason())}};
  }
  return around;
}

}  // namespace

std::string sealed(std::string content, const message* header) {
  const std::string_view described = header != nullptr ? header->bytes().view() : "";
  std::array<unsigned char, trailer_bytes> trailer{};
  boost::endian::store_little_u32(trailer.data(), described.size());
  trailer.back() = record_version;
  content.append(described).append(trailer.begin(), trailer.end());
  return content;
}

std::optional<unsealed> unseal(std::string_view record, std::uint64_t header_type) {
  if (record.size() < trailer_bytes || record.back() != record_version) {
    return std::nullopt;
  }
  const std::size_t end = record.size() - trailer_bytes;
  const std::size_t bytes = boost::endian::load_little_u32(as_data(record.substr(end)).begin());
  if (bytes > end) {
    return std::nullopt;
  }
  unsealed parts{record.substr(0, end - bytes)};
  if (bytes != 0) {
    auto header = message::checked(header_type, buffer::copy_of(record.substr(end - bytes, bytes)));
    if (!header) {
      return std::nullopt;
    }
    parts.header = std::move(*header);
  }
  return parts;
}

std::optional<stored_message> message_in(std::string_view record) {
  return parse_record<wire::queue::Envelope>(record, [](auto header, std::string_view content) {
    stored_message found{content, wrapping_from(header)};
    return check(found.wrapping, content.size()) ? std::optional{std::move(found)} : std::nullopt;
  });
}

void write(wire::queue::Envelope::Builder to, const wrapping& from) {
  to.setKey(as_text(from.key));
  to.setTicket(as_text(from.ticket));
  to.setDelay(from.delay.count());
  if (from.dead_letter) {
    auto stored = to.initOrigin();
    stored.setQueue(as_text(from.dead_letter->queue));
    stored.setId(raw(from.dead_letter->id));
    stored.setAttempts(from.dead_letter->attempts);
    stored.setReason(as_text(from.dead_letter->reason));
  }
}

new_record push_record(std::string_view queue, std::string data, const wrapping& around) {
  const bool is_delayed = around.delay != duration::zero();
  new_record pushed{book_of(queue)};
  pushed.tags.push_back(stream{.number = is_delayed ? delayed_lane : lane_of(around.key)}.tag());
  if (!is_delayed && !around.key.empty()) {
    pushed.tags.emplace_back(keyed_tag);
  }
  std::optional<message> header;
  if (is_delayed || !around.key.empty() || !around.ticket.empty() || around.dead_letter) {
    draft<wire::queue::Envelope> stored{128 + around.key.size() + around.ticket.size()};
    write(*stored, around);
    header = stored.done();
  }
  pushed.data = sealed(std::move(data), header ? &*header : nullptr);
  return pushed;
}

void write(wire::queue::Settings::Builder to, const settings& from) {
  to.setShards(from.shards);
  to.setMaxAttempts(from.max_attempts);
  to.setBackoff(from.backoff.count());
  to.setMaxBackoff(from.max_backoff.count());
  to.setDeadLetter(as_text(from.dead_letter));
}

settings settings_from(wire::queue::Settings::Reader stored) {
  return {stored.getShards(), stored.getMaxAttempts(), duration{stored.getBackoff()},
          duration{stored.getMaxBackoff()}, std::string{view_of(stored.getDeadLetter())}};
}

void write(wire::queue::Receipt::Builder to, const lease_receipt& from) {
  to.setId(raw(from.id));
  to.setLease(raw(from.lease));
}

lease_receipt receipt_from(wire::queue::Receipt::Reader stored) {
  return {seqnum{stored.getId()}, seqnum{stored.getLease()}};
}

}  // namespace quipu::queues
