#include "messages/relay/records.hpp"

#include "messages/relay/books.hpp"
#include "messages/relay/relay.capnp.h"

namespace quipu::relay {
namespace {

template <class Stored>
std::string bytes_of(draft<Stored>& written) {
  written->setFormat(stored_format);
  return std::string{written.done().bytes().view()};
}

template <class Stored, class Read>
auto decode(std::string_view data, Read read)
    -> std::optional<std::invoke_result_t<Read, typename Stored::Reader>> try {
  const auto stored = message::checked(capnp::typeId<Stored>(), buffer::copy_of(data));
  if (!stored || stored->template as<Stored>().getFormat() != stored_format) {
    return std::nullopt;
  }
  return read(stored->template as<Stored>());
} catch (const kj::Exception&) {
  return std::nullopt;
}

}  // namespace

std::string encode(const new_record& record, std::size_t following, seqnum choice) {
  std::size_t bytes = record.book.size() + record.data.size();
  for (const std::string& tag : record.tags) {
    bytes += tag.size() + 2 * sizeof(capnp::word);
  }
  draft<wire::relay::Carried> stored{bytes};
  stored->setFollowing(following);
  stored->setChoice(raw(choice));
  stored->setBook(as_text(record.book));
  auto tags = stored->initTags(record.tags.size());
  for (capnp::uint index = 0; index < tags.size(); ++index) {
    tags.set(index, as_text(record.tags[index]));
  }
  stored->setData(as_data(record.data));
  return bytes_of(stored);
}

std::optional<carried> carried_in(std::string_view data) {
  return decode<wire::relay::Carried>(data, [](auto stored) {
    const auto copy = [](auto text) { return std::string{view_of(text)}; };
    return carried{
        {copy(stored.getBook()), read_each(stored.getTags(), copy), copy(stored.getData())},
        stored.getFollowing(),
        seqnum{stored.getChoice()}};
  });
}

std::string encode_manifest(const std::vector<listed_part>& parts) {
  draft<wire::relay::Manifest> stored{parts.size() * sizeof(listed_part)};
  write_each(stored->initParts(parts.size()), parts, [](auto to, const listed_part& each) {
    to.setId(raw(each.id));
    to.setChoice(raw(each.choice));
    to.setRecords(each.records);
  });
  return bytes_of(stored);
}

std::vector<listed_part> parts_listed_in(const record& manifest) {
  seqnum next = after(manifest.seq);
  const auto place = [&](wire::relay::Manifest::Part::Reader each) {
    return listed_part{seqnum{each.getId()}, seqnum{each.getChoice()}, each.getRecords(),
                       std::exchange(next, after(next, each.getRecords()))};
  };
  const auto place_all = [&](auto stored) { return read_each(stored.getParts(), place); };
  return decode<wire::relay::Manifest>(manifest.data, place_all)
      .value_or(std::vector<listed_part>{});
}

std::string encode_cursor(seqnum through) {
  draft<wire::relay::Cursor> stored;
  stored->setThrough(raw(through));
  return bytes_of(stored);
}

std::optional<seqnum> cursor_in(std::string_view data) {
  return decode<wire::relay::Cursor>(data, [](auto stored) { return seqnum{stored.getThrough()}; });
}

message message_of(const itinerary& way) {
  draft<wire::relay::Itinerary> stored{way.broker_name.size() +
                                       way.targets.size() * sizeof(color_id)};
  stored->setFormat(stored_format);
  stored->setCluster(raw(way.cluster));
  stored->setBrokerName(as_text(way.broker_name));
  stored->setBroker(raw(way.broker));
  fill(stored->initTargets(way.targets.size()), way.targets);
  stored->setChoice(raw(way.choice));
  stored->setRelayed(raw(way.relayed));
  return stored.done();
}

std::optional<itinerary> itinerary_in(std::string_view data) {
  return decode<wire::relay::Itinerary>(data, [](auto stored) {
    return itinerary{cluster_id{stored.getCluster()}, std::string{view_of(stored.getBrokerName())},
                     color_id{stored.getBroker()},    vector_of<color_id>(stored.getTargets()),
                     seqnum{stored.getChoice()},      seqnum{stored.getRelayed()}};
  });
}

}  // namespace quipu::relay
