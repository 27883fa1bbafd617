#include "messages/ticket.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <capnp/serialize-packed.h>

#include "messages/client.capnp.h"
#include "messages/message.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

constexpr char format_version = '1';
constexpr std::size_t most_text_bytes = 8192;

auto of_another_cluster() {
  return fail(error_code::invalid, "the Ticket is from another cluster: read without it");
}

auto malformed(std::string_view text) {
  return fail(error_code::invalid, in_quotes(text) + " is not a Ticket: send one back unchanged");
}

}  // namespace

ticket::ticket(cluster_id cluster, color_id color, seqnum position) {
  if (position != no_seqnum) {
    cluster_ = cluster;
    first_ = {color, position};
  }
}

result<ticket> ticket::parse(std::string_view text) {
  ticket joined;
  for (const auto part : absl::StrSplit(absl::string_view{text.data(), text.size()}, ',')) {
    const auto one = absl::StripAsciiWhitespace(part);
    auto added = parse_one({one.data(), one.size()}).and_then([&](const ticket& each) {
      return joined.join(each);
    });
    if (!added) {
      return fail(std::move(added.error()));
    }
  }
  return joined;
}

result<ticket> ticket::parse_one(std::string_view text) try {
  std::string packed;
  if (!text.starts_with(format_version) || text.size() > most_text_bytes ||
      !absl::WebSafeBase64Unescape({text.data() + 1, text.size() - 1}, &packed)) {
    return malformed(text);
  }
  kj::ArrayInputStream input{as_data(packed)};
  capnp::PackedMessageReader reader{input, {.traversalLimitInWords = most_text_bytes}};
  const auto stored = reader.getRoot<wire::Ticket>();
  ticket parsed;
  for (const auto each : stored.getBounds()) {
    parsed.raise({color_id{each.getColor()}, seqnum{each.getPosition()}});
  }
  parsed.cluster_ = parsed.empty() ? cluster_id{} : cluster_id{stored.getCluster()};
  return parsed;
} catch (const kj::Exception&) {
  return malformed(text);
}

std::string ticket::text() const {
  message_builder builder{64 + others_.size() * sizeof(bound)};
  auto stored = builder.initRoot<wire::Ticket>();
  stored.setCluster(raw(cluster_));
  auto bounds = stored.initBounds(empty() ? 0 : others_.size() + 1);
  for (capnp::uint index = 0; index < bounds.size(); ++index) {
    const bound& each = index == 0 ? first_ : others_[index - 1];
    bounds[index].setColor(raw(each.color));
    bounds[index].setPosition(raw(each.position));
  }
  kj::VectorOutputStream packed{128};
  capnp::writePackedMessage(packed, builder);
  const auto bytes = packed.getArray().asChars();
  return format_version + absl::WebSafeBase64Escape({bytes.begin(), bytes.size()});
}

result<> ticket::join(const ticket& other) {
  if (other.empty()) {
    return {};
  }
  if (!empty() && cluster_ != other.cluster_) {
    return of_another_cluster();
  }
  cluster_ = other.cluster_;
  raise(other.first_);
  for (const bound& each : other.others_) {
    raise(each);
  }
  return {};
}

result<seqnum> ticket::bound_for(cluster_id cluster, color_id color) const {
  if (!empty() && cluster_ != cluster) {
    return of_another_cluster();
  }
  if (first_.color == color) {
    return first_.position;
  }
  const auto found = std::ranges::find(others_, color, &bound::color);
  return found == others_.end() ? no_seqnum : found->position;
}

void ticket::raise(bound to) {
  if (to.position == no_seqnum) {
    return;
  }
  if (empty() || to.color == first_.color) {
    first_ = {to.color, std::max(first_.position, to.position)};
    return;
  }
  if (to.color < first_.color) {
    std::swap(to, first_);
  }
  const auto place = std::ranges::lower_bound(others_, to.color, {}, &bound::color);
  if (place != others_.end() && place->color == to.color) {
    place->position = std::max(place->position, to.position);
  } else {
    others_.insert(place, to);
  }
}

}  // namespace quipu
