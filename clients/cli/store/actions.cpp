#include "clients/cli/store/actions.hpp"

#include <iostream>

#include <boost/json/parse.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "clients/cli/console.hpp"
#include "clients/cpp/store/transactions.hpp"
#include "messages/json/exact_json.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/json_forms.hpp"

namespace quipu::stores::cli {
namespace {

constexpr duration watch_wait = std::chrono::seconds{30};

/// One byte past any limit is enough for the request to be refused.
std::string json_of(const options& given) {
  if (given.json) {
    return *given.json;
  }
  std::string text(limits::call_bytes + 1, '\0');
  std::cin.read(text.data(), std::ssize(text));
  text.resize(std::cin.gcount());
  return text;
}

void print_text(const std::string& text) {
  static const bool on_terminal = isatty(STDOUT_FILENO) != 0;
  print_line(on_terminal ? terminal_safe(on_one_line(text)) : text);
}

void print_version(const invocation& run, const object& shown) {
  print_text(run.json ? object_json(shown)
                      : fmt::format("{}  {}  {}", raw(shown.version), format_time(shown.time),
                                    shown.exists() ? on_one_line(shown.value) : "(deleted)"));
}

result<seqnum> show_present(const invocation& run, const store& source, const options& given) {
  const get_options how{.level = given.level};
  return source.get_many({given.key}, how).map([&](const object_page& page) {
    if (page.objects.at(0).exists()) {
      print_version(run, page.objects[0]);
    }
    return page.snapshot;
  });
}

}  // namespace

result<> get_object(const invocation& run, const options& given) {
  return store{run.cluster, given.store}
      .get(given.key, {given.at, given.level})
      .map([&](const object& found) { print_text(run.json ? object_json(found) : found.value); });
}

result<> write_object(const invocation& run, const options& given, change_kind kind) {
  const write_options how{given.if_version ? condition::version_is(*given.if_version) : condition{},
                          given.create, given.idempotency_key};
  const change made{given.merge ? change_kind::merge_patch : kind,
                    kind == change_kind::remove ? "" : json_of(given)};
  return store{run.cluster, given.store}.write(given.key, made, how).map([&](const written& done) {
    if (!done.value.empty()) {
      print_text(run.json ? object_json({given.key, done.version, done.time, done.value})
                          : done.value);
    } else {
      print_line(run.json ? written_json(done) : text_of(done.version));
    }
  });
}

result<> for_each_object(const invocation& run, const options& given, bool values,
                         const std::function<result<>(const object&)>& take) {
  const store source{run.cluster, given.store};
  list_request request{
      .prefix = given.prefix, .after = given.after_key, .values = values, .at = given.at};
  for (std::uint64_t left = given.limit; left > 0;) {
    request.limit = std::min(left, most_objects);
    const auto page = source.list(request, given.level);
    auto taken = page.map([](const object_page&) {});
    for (std::size_t index = 0; taken && index < page->objects.size(); ++index, --left) {
      taken = take(page->objects[index]);
    }
    if (!taken || !page->next) {
      return taken;
    }
    request.after = *page->next;
    request.at = {.seq = page->snapshot};
  }
  return {};
}

result<> list_objects(const invocation& run, const options& given) {
  return for_each_object(run, given, run.json, [&](const object& each) {
    print_text(run.json ? object_json(each) : each.key);
    return result<>{};
  });
}

result<> show_versions(const invocation& run, const options& given, bool follow) {
  const store source{run.cluster, given.store};
  result<seqnum> cursor = given.after.value_or(no_seqnum);
  if (follow && !given.after) {
    cursor = show_present(run, source, given);
  }
  for (bool more = true; more && cursor;) {
    const versions_request request{.key = given.key,
                                   .after = *cursor,
                                   .limit = most_objects,
                                   .wait = follow ? watch_wait : duration::zero()};
    cursor = flush_output()
                 .and_then([&] { return source.versions(request, given.level); })
                 .map([&](const version_page& page) {
                   for (const object& each : page.versions) {
                     print_version(run, each);
                   }
                   more = follow || !page.versions.empty();
                   return page.next;
                 });
  }
  return cursor.map([](seqnum) {});
}

result<> run_transaction(const invocation& run, const options& given) {
  return parse_script(json_of(given)).and_then([&](parsed_script parsed) {
    parsed.steps.idempotency_key = given.idempotency_key;
    return transactor{run.cluster}
        .run(parsed.steps, parsed.color)
        .map([&](const script_outcome& outcome) {
          print_text(outcome_json(parsed.steps, outcome));
        });
  });
}

result<> change_settings(const invocation& run, const options& given) {
  const store target{run.cluster, given.store};
  const settings_change& wanted = given.settings;
  const bool changes = wanted.history || wanted.views || wanted.snapshot_every;
  return (changes ? target.configure(wanted) : target.describe()).map([&](const store_info& info) {
    const std::string json = info_json(info);
    const boost::json::value fields = boost::json::parse(json);
    table_rows rows;
    for (const auto& each : fields.as_object()) {
      rows.push_back({each.key(), cell_of(each.value())});
    }
    print_line(run.json ? json : format_table(rows));
  });
}

}  // namespace quipu::stores::cli
