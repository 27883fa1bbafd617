#include "messages/validation.hpp"

#include <fmt/format.h>

#include "messages/library.hpp"
#include "messages/limits.hpp"
#include "messages/message.hpp"
#include "messages/spelling.hpp"
#include "messages/submission.hpp"

namespace quipu {
namespace {

std::string_view view_of(const std::string& text) {
  return text;
}
using quipu::view_of;

result<> at_most(std::size_t limit, std::size_t count, std::string_view what,
                 error_code code = error_code::too_large) {
  if (count > limit) [[unlikely]] {
    return fail(code, fmt::format("{} {} is over the limit of {}", count, what, limit));
  }
  return {};
}

result<> check_book(std::string_view book) {
  const std::size_t colon = book.find(':');
  if (colon == std::string_view::npos) {
    return check_name("book", book);
  }
  return check_name("library", book.substr(0, colon)).and_then([&] {
    return check_name(book.substr(0, colon), book.substr(colon + 1));
  });
}

// A library needs room to put a prefix before a user's key.
result<> check_tag(std::string_view book, std::string_view tag) {
  const bool is_prefixed = tag.size() > limits::tag_bytes &&
                           tag.size() <= limits::library_tag_bytes && is_library_book(book) &&
                           is_utf8(tag);
  return is_prefixed ? result<>{} : check_label("tag", tag);
}

result<> check_stream(std::string_view book, std::string_view tag) {
  auto checked = check_book(book);
  return checked && !tag.empty() ? check_tag(book, tag) : checked;
}

std::size_t most_record_bytes(std::string_view book) {
  return is_library_book(book) ? limits::library_record_bytes : limits::record_bytes;
}

/// Checks the parts of one entry as they are added, and keeps the first fault.
class entry_check {
public:
  template <class Tags>
  void record(std::string_view book, const Tags& tags, std::size_t bytes) {
    require(check_book(book));
    require(at_most(most_record_bytes(book), bytes, "bytes in a record"));
    require(at_most(limits::record_tags, tags.size(), "tags on a record", error_code::invalid));
    require(at_most(limits::entry_records, ++records_, "records in an entry"));
    head_bytes_ += book.size() + record_overhead;
    body_bytes_ += bytes;
    for (std::size_t index = 0; checked_ && index < tags.size(); ++index) {
      label(check_tag(book, view_of(tags[index])), tags[index].size());
    }
  }

  void guard(std::string_view book, std::string_view tag) {
    require(at_most(limits::entry_guards, ++guards_, "guards in an entry"));
    stream(book, tag);
  }

  void stream(std::string_view book, std::string_view tag = {}) {
    require(check_stream(book, tag));
    head_bytes_ += book.size() + tag.size() + record_overhead + label_overhead;
  }

  void key(std::string_view key) {
    if (!key.empty()) {
      label(check_label("idempotency key", key), key.size());
    }
  }

  void appends(std::size_t records) {
    if (records == 0) {
      require(fail(error_code::invalid, "an append needs at least one record"));
    }
  }

  void trims(std::size_t count) {
    require(at_most(limits::entry_trims, count, "trims in an entry"));
    if (count == 0) {
      require(fail(error_code::invalid, "a list of trims needs at least one"));
    }
  }

  void retains(std::string_view book, std::int64_t max_age) {
    stream(book);
    if (max_age < 0) {
      require(fail(error_code::invalid, "a retention's age cannot be negative"));
    }
  }

  void require(result<> checked) {
    if (!checked && checked_) [[unlikely]] {
      checked_ = std::move(checked);
    }
  }

  result<std::size_t> finish() {
    require(at_most(limits::entry_bytes, body_bytes_, "bytes in an entry"));
    require(at_most(limits::entry_head_bytes, head_bytes_, "bytes of names and tags in an entry"));
    return checked_.map([&] { return head_bytes_ + body_bytes_ + entry_overhead; });
  }

private:
  // What Cap'n Proto may add in pointers, fields and padding.
  static constexpr std::size_t entry_overhead = 72;
  static constexpr std::size_t record_overhead = 32;
  static constexpr std::size_t label_overhead = 16;

  void label(result<> checked, std::size_t bytes) {
    require(std::move(checked));
    head_bytes_ += bytes + label_overhead;
  }

  result<> checked_;
  std::size_t records_ = 0;
  std::size_t guards_ = 0;
  std::size_t head_bytes_ = 0;
  std::size_t body_bytes_ = 0;
};

bool bodies_tile(wire::Submission::Reader submission) {
  std::size_t offset = 0;
  for (const auto record : submission.getRecords()) {
    if (record.getOffset() != offset) {
      return false;
    }
    offset += record.getSize();
  }
  return offset == submission.getBodies().size();
}

/// Takes the entry's records from `next_record` on.
void check_records(wire::Submission::Reader submission, std::size_t count, std::size_t& next_record,
                   entry_check& parts) {
  const auto records = submission.getRecords();
  parts.appends(count);
  if (count > records.size() - next_record) {
    parts.require(fail(error_code::invalid, "an entry claims more records than were sent"));
    return;
  }
  for (; count > 0; --count) {
    const auto record = records[next_record++];
    parts.record(view_of(record.getBook()), record.getTags(), record.getSize());
  }
}

result<std::size_t> check_entry(wire::Entry::Reader stored, wire::Submission::Reader submission,
                                std::size_t& next_record) {
  entry_check parts;
  if (stored.hasConditions()) {
    parts.key(view_of(stored.getConditions().getKey()));
    const auto guards = stored.getConditions().getGuards();
    for (capnp::uint index = 0; index < guards.size() && index <= limits::entry_guards; ++index) {
      parts.guard(view_of(guards[index].getBook()), view_of(guards[index].getTag()));
    }
  }
  if (stored.isAppend()) {
    check_records(submission, stored.getAppend(), next_record, parts);
  } else if (stored.isTrim() || stored.isTrims()) {
    const std::size_t count = stored.isTrim() ? 1 : stored.getTrims().size();
    parts.trims(count);
    if (count <= limits::entry_trims) {
      for (const auto each : trims_of(stored)) {
        parts.stream(view_of(each.getBook()), view_of(each.getTag()));
      }
    }
  } else if (stored.isDeleteBook()) {
    parts.stream(view_of(stored.getDeleteBook()));
  } else if (stored.isRetain()) {
    parts.retains(view_of(stored.getRetain().getBook()), stored.getRetain().getMaxAge());
  } else if (!stored.isEnroll() || stored.hasConditions() || submission.getWriter() != 0) {
    parts.require(fail(error_code::invalid, "an entry is of no known kind"));
  }
  return parts.finish();
}

result<> check_page(std::size_t limit, duration wait, bool reverse) {
  if (limit == 0 || limit > limits::page_records) {
    return fail(error_code::invalid, fmt::format("a limit of {} is out of range: use 1 to {}",
                                                 limit, limits::page_records));
  }
  if (wait < duration::zero() || wait > limits::read_wait) {
    return fail(error_code::invalid,
                "a read can wait for up to " + format_duration(limits::read_wait));
  }
  if (reverse && wait > duration::zero()) {
    return fail(error_code::invalid, "a read in reverse cannot wait");
  }
  return {};
}

result<> check_read(std::string_view book, std::string_view tag, bool heads_only) {
  if (book == whole_color && (!tag.empty() || heads_only)) {
    return fail(error_code::invalid, "a whole color is read without a tag, and with its data");
  }
  return book == whole_color ? result<>{} : check_stream(book, tag);
}

result<> check_aux(std::string_view book, std::size_t bytes) {
  return check_book(book).and_then(
      [&] { return at_most(most_record_bytes(book), bytes, "bytes of auxiliary data"); });
}

result<> check_bounds(std::string_view prefix, std::string_view after) {
  return at_most(limits::library_tag_bytes, std::max(prefix.size(), after.size()),
                 "bytes in the bounds of a list", error_code::invalid);
}

result<> check_books(std::string_view prefix, std::string_view after) {
  return (after.empty() ? result<>{} : check_book(after)).and_then([&] {
    return check_bounds(prefix, after);
  });
}

result<> check_subject(wire::Query::Reader stored) {
  const auto book = view_of(stored.getBook());
  const auto tag = view_of(stored.getTag());
  const auto prefix = view_of(stored.getPrefix());
  switch (stored.which()) {
  case wire::Query::RECORDS:
    return check_read(book, tag, stored.getHeadsOnly());
  case wire::Query::GET_AUX:
    return check_stream(book, tag);
  case wire::Query::SET_AUX:
    return check_stream(book, tag).and_then(
        [&] { return check_aux(book, stored.getSetAux().size()); });
  case wire::Query::BOOKS:
    return check_books(prefix, book);
  case wire::Query::TAGS:
    return check_book(book).and_then([&] { return check_bounds(prefix, tag); });
  case wire::Query::RECALL:
    return check_label("idempotency key", tag);
  }
  return fail(error_code::invalid, "a query is of no known kind");
}

result<> check_query(wire::Query::Reader stored) {
  if (raw(stored.getLevel()) > raw(wire::Level::STALE)) {
    return fail(error_code::invalid, "a query is of no known level");
  }
  const std::chrono::milliseconds wait{stored.getWaitMillis()};
  return check_subject(stored).and_then(
      [&] { return check_page(stored.getLimit(), wait, stored.getReverse()); });
}

}  // namespace

result<std::size_t> check(const entry& request) {
  entry_check parts;
  parts.key(request.idempotency_key);
  for (const guard& each : request.guards) {
    parts.guard(each.book, each.tag);
  }
  if (const auto* records = std::get_if<std::vector<new_record>>(&request.action)) {
    parts.appends(records->size());
    for (const new_record& each : *records) {
      parts.record(each.book, each.tags, each.data.size());
    }
  } else if (const auto* kept = std::get_if<retention>(&request.action)) {
    parts.retains(kept->book, kept->max_age.count());
  } else if (const auto* deletion = std::get_if<book_deletion>(&request.action)) {
    parts.stream(deletion->book);
  } else {
    parts.trims(trims_of(request).size());
    for (const trim& each : trims_of(request)) {
      parts.stream(each.book, each.tag);
    }
  }
  return parts.finish();
}

result<> check(const query& request) {
  return check_read(request.book, request.tag, request.heads_only).and_then([&] {
    return check_page(request.limit, request.wait, request.reverse);
  });
}

result<> check(const aux_request& request) {
  return check_aux(request.book, request.value ? request.value->size() : 0);
}

result<> check(const book_query& request) {
  return check_books(request.prefix, request.after).and_then([&] {
    return check_page(request.limit, {}, false);
  });
}

result<> check(const tag_query& request) {
  return check_book(request.book)
      .and_then([&] { return check_bounds(request.prefix, request.after); })
      .and_then([&] { return check_page(request.limit, {}, false); });
}

result<> check(wire::Submission::Reader submission) {
  const auto entries = submission.getEntries();
  if (entries.size() == 0 || entries.size() > limits::message_items ||
      submission.getRecords().size() > limits::message_items) {
    return fail(error_code::invalid, "a submission has no entries, or too many");
  }
  const std::uint64_t ahead = submission.getFirstCounter() - submission.getSeen();
  if (ahead > limits::writer_window - entries.size()) {
    return fail(error_code::invalid, "a writer has too many entries waiting for their outcome");
  }
  if (!bodies_tile(submission)) {
    return fail(error_code::invalid, "a submission's records do not add up to its bodies");
  }
  std::size_t next_record = 0;
  for (const auto each : entries) {
    if (auto checked = check_entry(each, submission, next_record); !checked) {
      return fail(std::move(checked.error()));
    }
  }
  if (next_record != submission.getRecords().size()) {
    return fail(error_code::invalid, "a submission has records that belong to no entry");
  }
  return {};
}

result<> check(wire::Queries::Reader queries) {
  auto checked =
      at_most(limits::message_items, queries.getQueries().size(), "queries in a message");
  for (capnp::uint index = 0; checked && index < queries.getQueries().size(); ++index) {
    checked = check_query(queries.getQueries()[index]);
  }
  return checked;
}

}  // namespace quipu
