#include "actors/index/listings.hpp"

#include <map>

#include "messages/client.capnp.h"
#include "messages/limits.hpp"

namespace quipu {
namespace {

/// What a tag takes in a page, besides its name.
constexpr std::size_t listed_tag_bytes = 64;

/// The rows of a kind for the books that are asked for, by name: one more than the limit.
template <class Keep>
std::map<std::string, std::string> book_rows(index_work& work, row_kind kind,
                                             wire::ListBooks::Reader request, Keep&& keep) {
  const std::string prefix = row_key(kind, view_of(request.getPrefix()));
  const bool lists_library = is_library_book(view_of(request.getPrefix()));
  std::map<std::string, std::string> rows;
  auto& row = work.seek(std::max(prefix, row_key(kind, view_of(request.getAfter()), '\0')));
  while (rows.size() <= request.getLimit() && row.within(prefix)) {
    const std::string_view name = row.key().substr(1);
    if (is_library_book(name) && !lists_library) {
      work.seek(row_key(kind, name.substr(0, name.find(':')), ':', past_tags));
      continue;
    }
    if (keep(row.value())) {
      rows.emplace(name, row.value());
    }
    row.next();
  }
  return rows;
}

void count_in(tag_info& tag, std::string_view runs, seqnum trimmed) {
  for (const run& each : runs_from(runs)) {
    if (each.last() <= trimmed) {
      continue;
    }
    const run live = each.slice(after(trimmed), max_seqnum);
    if (tag.count == 0) {
      tag.first = live.first;
      tag.first_time = live.time;
    }
    tag.last = live.last();
    tag.last_time = live.time;
    tag.count += live.count;
  }
}

/// Goes through a range of tags in order, joining the table's chunks with what is not saved yet.
class tag_walk {
public:
  tag_walk(index_work& work, wire::ListTags::Reader request)
      : work_{work},
        range_{view_of(request.getBook()), view_of(request.getPrefix()),
               view_of(request.getAfter())},
        chunk_{work.seek(row_key(row_kind::chunk, range_.first))} {
    for (const auto each : request.getUnsaved()) {
      unsaved_.emplace(view_of(each.getKey()), each);
    }
    const std::string floor = floor_key(view_of(request.getBook()));
    floor_ = trimmed_of(floor, take_unsaved(floor));
  }

  /// The next tag that has live records.
  std::optional<tag_info> next() {
    for (std::string stream = next_stream(); !stream.empty(); stream = next_stream()) {
      const change unsaved = take_unsaved(stream);
      const seqnum trimmed = std::max(floor_, trimmed_of(stream, unsaved));
      tag_info tag{tag_of(stream)};
      for (const auto prefix = row_key(row_kind::chunk, stream); chunk_.within(prefix);
           chunk_.next()) {
        count_in(tag, chunk_.value(), trimmed);
      }
      count_in(tag, view_of(unsaved.getRuns()), trimmed);
      if (tag.count != 0) {
        return tag;
      }
    }
    return std::nullopt;
  }

private:
  using change = wire::Checkpoint::Stream::Reader;

  std::string next_stream() const {
    const std::string_view unsaved = unsaved_.empty() ? "" : unsaved_.begin()->first;
    if (!chunk_.within(row_key(row_kind::chunk, range_.prefix))) {
      return std::string{unsaved};
    }
    const std::string_view saved = stream_of_chunk(chunk_.key());
    return std::string{unsaved.empty() ? saved : std::min(saved, unsaved)};
  }

  change take_unsaved(std::string_view stream) {
    const auto found = unsaved_.extract(stream);
    return found ? found.mapped() : change{};
  }

  seqnum trimmed_of(std::string_view stream, change unsaved) {
    return std::max(trim_point(work_, stream), seqnum{unsaved.getTrimmed()});
  }

  index_work& work_;
  tag_range range_;
  cursor& chunk_;
  std::map<std::string_view, change> unsaved_;
  seqnum floor_{};
};

void write_tag(wire::Tag::Builder to, const tag_info& from) {
  to.setName(as_text(from.name));
  to.setFirst(raw(from.first));
  to.setFirstTime(raw(from.first_time));
  to.setLast(raw(from.last));
  to.setLastTime(raw(from.last_time));
  to.setCount(from.count);
}

}  // namespace

// A book is listed if it has been written since it was last deleted, or has a retention.
message answer(index_work& work, wire::ListBooks::Reader request, const mark& /*saved*/) {
  const std::size_t limit = request.getLimit();
  const auto is_written = [](std::string_view value) {
    const book_row book = book_row::from(value);
    return book.last > book.deleted;
  };
  auto books = book_rows(work, row_kind::book, request, is_written);
  const auto retained = book_rows(work, row_kind::retention, request, [](auto) { return true; });
  for (const auto& [name, policy] : retained) {
    books.try_emplace(name);
  }
  draft<wire::Page> page{books.size() * 96};
  page->setId(request.getId());
  page->setHasNext(books.size() > limit);
  books.erase(std::next(books.begin(), std::ssize(books) > request.getLimit() ? request.getLimit()
                                                                              : std::ssize(books)),
              books.end());
  write_each(page->initBooks(books.size()), books, [&](auto stored, const auto& each) {
    stored.setName(as_text(each.first));
    stored.setLast(raw(book_row::from(each.second).last));
    if (const auto policy = retained.find(each.first); policy != retained.end()) {
      const message row = body_of<wire::RetentionRow>(policy->second);
      stored.setRetention(row.as<wire::RetentionRow>().getRetention());
    }
  });
  return page.done();
}

message answer(index_work& work, wire::ListTags::Reader request, const mark& /*saved*/) {
  tag_walk walk{work, request};
  std::vector<tag_info> tags;
  std::size_t bytes = 0;
  auto next = walk.next();
  for (; next && tags.size() < request.getLimit() && bytes < limits::page_bytes;
       next = walk.next()) {
    bytes += listed_tag_bytes + next->name.size();
    tags.push_back(std::move(*next));
  }
  draft<wire::Page> page{bytes};
  page->setId(request.getId());
  page->setHasNext(next.has_value());
  write_each(page->initTags(tags.size()), tags, write_tag);
  return page.done();
}

}  // namespace quipu
