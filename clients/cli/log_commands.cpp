#include "clients/cli/log_commands.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

/// The seqnum of the `lines`th record from the end, or of the first if there are fewer.
result<std::optional<seqnum>> start_of_last(const invocation& run, const tail_options& options) {
  std::optional<seqnum> start;
  const query range{.book = options.book, .tag = options.tag, .reverse = true};
  const auto step_back = [&](const record& each) {
    start = options.lines == 0 ? after(each.seq) : each.seq;
  };
  return for_each_record(run.cluster, range, std::max<std::uint64_t>(options.lines, 1), step_back)
      .map([&] { return start; });
}

result<> follow(const invocation& run, const tail_options& options, std::optional<seqnum> from) {
  subscription following = run.cluster.subscribe(options.book, options.tag, from);
  result<> going;
  while (going) {
    going = following.next().and_then([&](const delivery& next) {
      if (next.after_gap) {
        note("quipu: some records were trimmed before they could be shown");
      }
      for (const record& each : next.records) {
        print_record(each, run.json);
      }
      return flush_output();
    });
  }
  return going;
}

void report(const invocation& run, const receipt& done, std::string_view sentence) {
  run.json ? print_json({{"seq", text_of(done.seq)}}) : note(sentence);
}

boost::json::object retention_json(const book_info& book) {
  using boost::json::value;
  return {{"max_age", book.max_age == duration{} ? value{} : value(format_duration(book.max_age))},
          {"max_bytes", book.max_bytes == 0 ? value{} : value(book.max_bytes)}};
}

/// Calls `take` in order of name until it returns false.
result<> for_each_book(client& cluster, const std::string& color, book_query request,
                       const std::function<bool(const book_info&)>& take) {
  while (true) {
    auto found = cluster.list_books(color, request);
    if (!found) {
      return fail(std::move(found.error()));
    }
    if (!std::ranges::all_of(found->books, take) || !found->more || found->books.empty()) {
      return {};
    }
    request.after = found->books.back().name;
    request.consistency = std::move(found->ticket);
  }
}

// A name sorts after the same name without its last character.
result<book_info> describe_book(client& cluster, const book_name& name) {
  book_info described{name.book};
  const auto look = [&](const book_info& each) {
    if (each.name == name.book) {
      described = each;
    }
    return each.name < name.book;
  };
  return for_each_book(cluster, name.color, {name.book.substr(0, name.book.size() - 1)}, look)
      .map([&] { return described; });
}

}  // namespace

result<> read_records(const invocation& run, read_options options) {
  query& range = options.range;
  // Ending at today's tail keeps a busy writer from making the read endless.
  if (!range.reverse && !range.to && range.wait == duration::zero()) {
    const auto tail = run.cluster.check_tail(range.book, range.tag, range.consistency);
    if (!tail && tail.error().code != error_code::absent) {
      return fail(tail.error());
    }
    range.to = tail ? std::optional{tail->seq} : std::nullopt;
  }
  return for_each_record(run.cluster, range, options.limit,
                         [&](const record& each) { print_record(each, run.json); });
}

result<> tail_records(const invocation& run, const tail_options& options) {
  const auto start = options.from ? options.from : start_of_last(run, options);
  return start.and_then([&](std::optional<seqnum> from) {
    return options.no_follow ? read_records(run, {{options.book, options.tag, from}})
                             : follow(run, options, from);
  });
}

result<> trim_book(const invocation& run, const trim& request) {
  return run.cluster.trim(request).map([&](const receipt& done) {
    report(run, done, fmt::format("Trimmed {} below {}.", request.book, raw(request.before)));
  });
}

result<> list_books(const invocation& run, const std::string& color) {
  return for_each_book(run.cluster, color, {}, [&](const book_info& each) {
    const std::string name = color == main_color ? each.name : each.name + "@" + color;
    if (run.json) {
      print_json(
          {{"name", name}, {"last", text_of(each.last)}, {"retention", retention_json(each)}});
    } else {
      print_line(name);
    }
    return true;
  });
}

result<> delete_book(const invocation& run, const std::string& book) {
  return run.cluster.delete_book(book).map(
      [&](const receipt& done) { report(run, done, "Deleted " + book + "."); });
}

result<> change_retention(const invocation& run, const retention_options& options) {
  auto book = parse_book(options.book).and_then([&](const book_name& name) {
    return describe_book(run.cluster, name);
  });
  if (book && (options.max_age || options.max_bytes)) {
    book->max_age = options.max_age.value_or(book->max_age);
    book->max_bytes = options.max_bytes.value_or(book->max_bytes);
    book = run.cluster.set_retention({options.book, book->max_age, book->max_bytes})
               .map([&](const receipt&) { return *book; });
  }
  return book.map(retention_json).map([&](const boost::json::object& kept) {
    run.json ? print_json(kept)
             : print_line(format_table(
                   {{"BOOK", "MAX AGE", "MAX BYTES"},
                    {options.book, cell_of(kept.at("max_age")), cell_of(kept.at("max_bytes"))}}));
  });
}

}  // namespace quipu
