#include "actors/gateway/front/reads.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "messages/limits.hpp"
#include "messages/record_json.hpp"

namespace quipu {
namespace {

namespace json = boost::json;

constexpr std::uint32_t default_books = 100;

// Whatever the bytes look like, no browser will run them as a page.
void reply_bytes(call& done, std::string bytes) {
  done.reply({.content_type = "application/octet-stream",
              .headers = "Content-Security-Policy: sandbox; default-src 'none'\r\n",
              .body = std::move(bytes)});
}

/// Reads one record, and answers 404 with `absence` if there is none.
template <class Handler>
void read_one(call& asked, query request, std::string absence, Handler on_found) {
  request.limit = 1;
  request.consistency = asked.level();
  auto on_page = [absence = std::move(absence), on_found](call& done, page found) {
    if (found.records.empty()) {
      done.refuse({error_code::absent, absence});
    } else {
      on_found(done, std::move(found.records.front()));
    }
  };
  if (session* log = asked.begin()) {
    log->read(std::move(request), steady_now(), asked.then<page>(std::move(on_page)));
  }
}

aux_request aux_of(call& asked) {
  return {.book = asked.book(asked.path(0)), .seq = asked.take(parse_seqnum(asked.path(1)))};
}

json::object retention_json(const book_info& book) {
  json::object limits{{"max_age", nullptr}, {"max_bytes", nullptr}};
  if (book.max_age > duration::zero()) {
    limits["max_age"] = format_duration(book.max_age);
  }
  if (book.max_bytes > 0) {
    limits["max_bytes"] = book.max_bytes;
  }
  return limits;
}

void reply_books(call& done, const book_list& found) {
  json::array books;
  for (const book_info& each : found.books) {
    json::object book{{"name", each.name}, {"last", seq_text(each.last)}};
    for (const auto& limit : retention_json(each)) {
      book.insert(limit);
    }
    books.push_back(std::move(book));
  }
  json::object body{{"books", std::move(books)}, {"next", nullptr}};
  if (found.more && !found.books.empty()) {
    body["next"] = found.books.back().name;
  }
  done.reply_json(std::move(body));
}

/// The last valid name that sorts before this one, or none: a listing after it starts at `name`.
std::string name_before(std::string name) {
  while (name.back() > '-') {
    --name.back();
    if (check_name("book", name)) {
      name.resize(limits::name_bytes, 'z');
      return name;
    }
  }
  name.pop_back();
  return name;
}

}  // namespace

void get_record(call& asked) {
  std::string book = asked.book(asked.path(0));
  const seqnum seq = asked.take(parse_seqnum(asked.path(1)));
  std::string absence = fmt::format("the book '{}' has no record {}", book, raw(seq));
  read_one(asked, {.book = std::move(book), .from = seq, .to = seq}, std::move(absence),
           [](call& done, record found) { reply_bytes(done, std::move(found.data)); });
}

void get_tail(call& asked) {
  query request{.book = asked.book(asked.path(0)), .tag = asked.tag("tag"), .reverse = true};
  std::string absence = fmt::format("the book '{}' has no records{}", request.book,
                                    request.tag.empty() ? "" : " tagged " + in_quotes(request.tag));
  read_one(asked, std::move(request), std::move(absence),
           [](call& done, const record& found) { done.reply({.body = record_json(found)}); });
}

void get_aux(call& asked) {
  aux_request request = aux_of(asked);
  request.consistency = asked.level();
  auto on_value = [](call& done, aux_value found) { reply_bytes(done, std::move(found.data)); };
  if (session* log = asked.begin()) {
    log->aux(std::move(request), steady_now(), asked.then<aux_value>(on_value));
  }
}

void set_aux(call& asked) {
  aux_request request = aux_of(asked);
  request.value = std::move(asked.request().body);
  auto on_set = [](call& done, const aux_value& /*empty*/) { done.reply_json(json::object{}); };
  if (session* log = asked.begin()) {
    log->aux(std::move(request), steady_now(), asked.then<aux_value>(on_set));
  }
}

void list_books(call& asked) {
  if (const auto color = asked.value("color")) {
    asked.require(check_name("color", *color));
    asked.set_color(*color);
  }
  const std::uint32_t limit = asked.option("limit", parse_limit).value_or(default_books);
  book_query request{.after = asked.value("after").value_or(""),
                     .limit = std::min<std::uint32_t>(limit, limits::page_records),
                     .consistency = asked.level()};
  if (session* log = asked.begin()) {
    log->list(std::move(request), steady_now(), asked.then<book_list>(reply_books));
  }
}

void get_retention(call& asked) {
  const std::string book = asked.book(asked.path(0));
  const consistency level = asked.level();
  auto on_listed = [book](call& done, const book_list& found) {
    const bool exists = !found.books.empty() && found.books.front().name == book;
    done.reply_json(retention_json(exists ? found.books.front() : book_info{}));
  };
  if (session* log = asked.begin()) {
    log->list({name_before(book), 1, level}, steady_now(), asked.then<book_list>(on_listed));
  }
}

result<std::uint32_t> parse_limit(std::string_view text) {
  const auto count = parse_seqnum(text);
  if (!count || *count == no_seqnum || raw(*count) > std::numeric_limits<std::uint32_t>::max()) {
    return fail(error_code::invalid, in_quotes(text) + " is not a count from 1 to 4294967295");
  }
  return static_cast<std::uint32_t>(raw(*count));
}

}  // namespace quipu
