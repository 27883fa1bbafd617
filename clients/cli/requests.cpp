#include "clients/cli/requests.hpp"

#include <random>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "messages/limits.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

bool continues(const query& range, const page& last) {
  if (last.records.empty() || !last.next) {
    return false;
  }
  return !range.to || (range.reverse ? *last.next >= *range.to : *last.next <= *range.to);
}

}  // namespace

result<boost::json::object> ask(client& cluster, std::string name,
                                const boost::json::object& argument) {
  return cluster.command(std::move(name), boost::json::serialize(argument))
      .map([](const std::string& answer) { return boost::json::parse(answer).as_object(); });
}

result<boost::json::object> status_of_color(client& cluster, std::string_view color) {
  auto status = ask(cluster, "status");
  if (!status) {
    return status;
  }
  for (const auto& each : status->at("colors").as_array()) {
    if (each.at("name").as_string() == color) {
      return each.as_object();
    }
  }
  return fail(error_code::absent,
              "there is no color " + in_quotes(color) + ": `quipu status` lists them");
}

result<> for_each_record(logbooks& books, query range, std::uint64_t limit,
                         const std::function<void(record&)>& take) {
  for (bool first = true; limit > 0; first = false) {
    range.limit = std::min<std::uint64_t>(limit, limits::page_records);
    auto found = books.read(range);
    if (!found) {
      const bool reached_trim =
          !first && range.reverse && found.error().code == error_code::trimmed;
      return reached_trim ? result<>{} : fail(std::move(found.error()));
    }
    std::ranges::for_each(found->records, take);
    limit = continues(range, *found) ? limit - found->records.size() : 0;
    range.from = found->next;
    range.wait = {};
    range.consistency = std::move(found->ticket);
  }
  return {};
}

std::string unique_name(std::string_view prefix) {
  return fmt::format("{}-{:08x}", prefix, std::random_device{}());
}

}  // namespace quipu
