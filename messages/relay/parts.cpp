#include "messages/relay/parts.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <xxhash.h>

#include "messages/relay/books.hpp"
#include "messages/relay/records.hpp"
#include "messages/spelling.hpp"
#include "messages/validation.hpp"

namespace quipu::relay {
namespace {

/// What a Carried takes beyond the bytes that `check` counts for its record.
constexpr std::size_t carried_overhead = 64;
/// For the Manifest, the Cursor and the guard that go with a part.
constexpr std::size_t relay_overhead = 1_KiB;

std::string_view color_in(std::string_view book) {
  const std::size_t mark = book.find('@');
  return mark == std::string_view::npos ? main_color : book.substr(mark + 1);
}

auto oversized() {
  return fail(error_code::too_large,
              fmt::format("an append across colors holds up to {} records, {} of them for one "
                          "color, and {} bytes, counting names, tags and about 100 for each record",
                          limits::entry_records, part_records, limits::entry_bytes));
}

result<std::vector<part>> group_by_color(std::vector<new_record> records) {
  std::vector<part> parts;
  std::map<std::string, std::size_t> indexes;
  for (std::size_t place = 0; place < records.size(); ++place) {
    auto name = parse_book(records[place].book);
    if (!name) {
      return fail(std::move(name.error()));
    }
    const auto [known, is_new] = indexes.try_emplace(name->color, parts.size());
    part& own = is_new ? parts.emplace_back(std::move(name->color)) : parts[known->second];
    own.records.emplace_back(std::move(records[place])).book = std::move(name->book);
    own.places.push_back(place);
  }
  return parts;
}

result<split_append> measure(split_append append) {
  append.bytes = append.records * carried_overhead;
  for (part& each : append.parts) {
    entry alone{.action = std::move(each.records), .idempotency_key = append.idempotency_key};
    const auto bytes = check_part(alone);
    if (!bytes) {
      return fail(bytes.error());
    }
    append.bytes += *bytes;
    each.records = std::move(std::get<std::vector<new_record>>(alone.action));
  }
  return append.bytes <= limits::entry_bytes ? result<split_append>{std::move(append)}
                                             : oversized();
}

}  // namespace

bool spans_colors(const entry& request) {
  std::optional<std::string_view> first;
  const auto differs = [&](const auto& named) {
    const std::string_view color = color_in(named.book);
    return std::exchange(first, color).value_or(color) != color;
  };
  const auto any_differs = [&](const auto& action) {
    if constexpr (requires { action.book; }) {
      return differs(action);
    } else {
      return std::ranges::any_of(action, differs);
    }
  };
  return std::visit(any_differs, request.action) || any_differs(request.guards);
}

result<> check_unconditional(const entry& request) {
  if (!request.guards.empty() || request.deadline ||
      !std::holds_alternative<std::vector<new_record>>(request.action)) {
    return fail(error_code::invalid,
                "an entry that spans colors can only append, with no guards and no deadline: drop "
                "those, or keep all its books in one color");
  }
  return {};
}

result<std::size_t> check_part(const entry& records) {
  return check(records).and_then([&](std::size_t bytes) -> result<std::size_t> {
    const auto& each = std::get<std::vector<new_record>>(records.action);
    std::size_t head_bytes = bytes + relay_overhead;
    for (const new_record& one : each) {
      head_bytes -= one.data.size();
    }
    if (head_bytes > limits::entry_head_bytes) {
      return fail(error_code::too_large,
                  fmt::format("the names and tags for one color are over the limit of {} bytes",
                              limits::entry_head_bytes - relay_overhead));
    }
    if (each.size() > part_records || bytes + relay_overhead > limits::entry_bytes) {
      return oversized();
    }
    return bytes;
  });
}

result<split_append> split(entry request) {
  return check_unconditional(request).and_then([&]() -> result<split_append> {
    auto& records = std::get<std::vector<new_record>>(request.action);
    const std::size_t count = records.size();
    if (count > limits::entry_records) {
      return oversized();
    }
    return group_by_color(std::move(records)).and_then([&](std::vector<part> parts) {
      return measure({std::move(parts), std::move(request.idempotency_key), count});
    });
  });
}

std::uint64_t fingerprint_of(const split_append& append) {
  std::uint64_t print = 0;
  for (const part& each : append.parts) {
    for (std::size_t index = 0; index < each.records.size(); ++index) {
      const std::string text = fmt::format("{}/{}/{}", each.color, each.places[index],
                                           encode(each.records[index], 0, {}));
      print = XXH3_64bits_withSeed(text.data(), text.size(), print);
    }
  }
  return print;
}

entry brokered(const split_append& append, const itinerary& way) {
  const std::string book = parts_book(way.broker);
  std::vector<new_record> records;
  records.reserve(append.records);
  for (std::size_t index = 0; index < append.parts.size(); ++index) {
    const std::vector tags{lane_tag(way.targets.at(index))};
    std::size_t following = append.parts[index].records.size();
    for (const new_record& each : append.parts[index].records) {
      records.emplace_back(book, tags,
                           encode(each, --following, index == 0 ? way.choice : seqnum{}));
    }
  }
  entry logged{std::move(records), {{fence_book(way.broker)}}};
  if (way.choice != no_seqnum) {
    logged.idempotency_key = fmt::format("relay:{}:{}", raw(way.targets.front()), raw(way.choice));
  }
  return logged;
}

}  // namespace quipu::relay
