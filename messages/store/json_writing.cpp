#include <fmt/format.h>

#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"
#include "messages/store/json_forms.hpp"

namespace quipu::stores {
namespace {

std::string seq_or_null(seqnum seq) {
  return seq == no_seqnum ? "null" : fmt::format("\"{}\"", raw(seq));
}

std::string time_or_null(seqnum seq, log_time time) {
  return seq == no_seqnum ? "null" : fmt::format("\"{}\"", format_time(time));
}

std::string objects_json(const std::vector<object>& objects, bool with_values) {
  std::string text = "[";
  for (const object& each : objects) {
    text.append(text.size() > 1 ? "," : "").append(object_json(each, with_values));
  }
  return text + "]";
}

std::string result_json(const step& asked, const step_result& made, seqnum first) {
  const std::string seq =
      seq_or_null(made.place && first != no_seqnum ? after(first, *made.place) : no_seqnum);
  const std::vector<object>& objects = made.page.objects;
  if (std::holds_alternative<get_step>(asked)) {
    return objects.at(0).exists() ? object_json(objects[0]) : "null";
  }
  if (const auto* listing = std::get_if<list_request>(&asked)) {
    return listing_json(made.page, listing->values);
  }
  if (std::holds_alternative<write_request>(asked)) {
    return fmt::format(R"({{"version":{}{}}})", seq,
                       objects.empty() ? "" : ",\"value\":" + objects[0].value);
  }
  const char* name = std::holds_alternative<push_step>(asked) ? "id" : "seq";
  return made.place ? fmt::format(R"({{"{}":{}}})", name, seq) : "{}";
}

std::string results_json(const script& asked, const script_outcome& outcome) {
  const std::size_t count = asked.steps.size();
  if (outcome.results.size() != count && asked.results != wanted_results::none) {
    return "null";
  }
  const std::size_t shown = asked.results == wanted_results::all ? count
                            : asked.results == wanted_results::last
                                ? std::min<std::size_t>(count, 1)
                                : 0;
  std::string text = "[";
  for (std::size_t index = count - shown; index < count; ++index) {
    text.append(text.size() > 1 ? "," : "")
        .append(result_json(asked.steps[index], outcome.results[index], outcome.committed.seq));
  }
  return text + "]";
}

}  // namespace

std::string object_json(const object& shown, bool with_value) {
  const std::string content = !shown.exists() ? R"(,"deleted":true)"
                              : with_value    ? ",\"value\":" + on_one_line(shown.value)
                                              : "";
  return fmt::format(R"({{"key":{},"version":{},"time":{}{}}})", json_string(shown.key),
                     seq_or_null(shown.version), time_or_null(shown.version, shown.time), content);
}

std::string written_json(const written& done) {
  return fmt::format(R"({{"version":"{}","time":"{}"}})", raw(done.version),
                     format_time(done.time));
}

std::string listing_json(const object_page& page, bool with_values) {
  return fmt::format(R"({{"objects":{},"next":{},"snapshot":"{}"}})",
                     objects_json(page.objects, with_values),
                     page.next ? json_string(*page.next) : "null", raw(page.snapshot));
}

std::string versions_json(const version_page& page) {
  return fmt::format(R"({{"versions":{},"next":"{}"}})", objects_json(page.versions, true),
                     raw(page.next));
}

std::string info_json(const store_info& info) {
  return fmt::format(
      R"({{"history":"{}","views":"{}","snapshot_every":{},"horizon":"{}","horizon_time":{}}})",
      format_duration(info.settings.history), name_of(info.settings.views),
      info.settings.snapshot_every, raw(info.horizon),
      time_or_null(info.horizon, info.horizon_time));
}

std::string outcome_json(const script& asked, const script_outcome& outcome) {
  const receipt& committed = outcome.committed;
  return fmt::format(R"({{"snapshot":{},"seq":{},"time":{},"results":{}}})",
                     outcome.snapshot ? fmt::format("\"{}\"", raw(*outcome.snapshot)) : "null",
                     seq_or_null(committed.seq), time_or_null(committed.seq, committed.time),
                     results_json(asked, outcome));
}

}  // namespace quipu::stores
