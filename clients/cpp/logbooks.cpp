#include "clients/cpp/logbooks.hpp"

#include "clients/cpp/feed.hpp"
#include "clients/cpp/io_thread.hpp"
#include "clients/cpp/session_access.hpp"
#include "clients/cpp/shared_position.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

result<record> only_record(page found) {
  if (found.records.empty()) {
    return fail(error_code::absent, "there is no such record");
  }
  return std::move(found.records.front());
}

/// Like `take_color`, but `@color` alone stands for all the books of that color.
result<std::string> take_color_to_read(std::string& book) {
  if (!book.starts_with('@')) {
    return take_color(book);
  }
  std::string color = std::exchange(book, whole_color).substr(1);
  return check_name("color", color).map([&] { return color; });
}

}  // namespace

template <class Request, class Reply>
void logbooks::send(result<std::string> color, Request&& request, callback<Reply>&& done) {
  if (!color) {
    done(fail(std::move(color.error())));
    return;
  }
  if (position_) {
    done = session_access{*this}.tracked(std::move(done));
  }
  thread_->submit({std::move(*color),
                   call_of<Request, Reply>{std::forward<Request>(request), std::move(done)}});
}

template <class Request, class Reply>
void logbooks::send_read(result<std::string> color, Request&& request, callback<Reply>&& done,
                         read_level&& level) {
  auto chosen = session_access{*this}.level(std::move(level), std::move(request.consistency));
  if (!chosen) {
    done(fail(std::move(chosen.error())));
    return;
  }
  request.consistency = std::move(*chosen);
  send(std::move(color), std::forward<Request>(request), std::move(done));
}

void logbooks::append(std::string book, std::string data, std::vector<std::string> tags,
                      callback<receipt> done) {
  std::vector<new_record> records;
  records.emplace_back(std::move(book), std::move(tags), std::move(data));
  append(entry{std::move(records)}, std::move(done));
}

void logbooks::append(entry request, callback<receipt> done) {
  send(take_color(request), std::move(request), std::move(done));
}

void logbooks::read(query request, callback<page> done, read_level level) {
  send_read(take_color_to_read(request.book), std::move(request), std::move(done),
            std::move(level));
}

void logbooks::read_one(query request, callback<record> done, read_level level) {
  request.limit = 1;
  read(
      std::move(request),
      [done = std::move(done)](result<page> found) {
        done(std::move(found).and_then(only_record));
      },
      std::move(level));
}

void logbooks::read_next(std::string book, std::string tag, seqnum from, callback<record> done,
                         read_level level) {
  // No record has seqnum 0, so it stands for the first live one, even after a trim.
  const auto start = from == no_seqnum ? std::nullopt : std::optional{from};
  read_one({std::move(book), std::move(tag), start}, std::move(done), std::move(level));
}

void logbooks::read_previous(std::string book, std::string tag, seqnum from, callback<record> done,
                             read_level level) {
  read_one({.book = std::move(book), .tag = std::move(tag), .from = from, .reverse = true},
           std::move(done), std::move(level));
}

void logbooks::check_tail(std::string book, std::string tag, callback<record> done,
                          read_level level) {
  read_one({.book = std::move(book), .tag = std::move(tag), .reverse = true}, std::move(done),
           std::move(level));
}

void logbooks::read_at(std::string book, seqnum seq, callback<record> done, read_level level) {
  read_one({.book = std::move(book), .from = seq, .to = seq}, std::move(done), std::move(level));
}

subscription logbooks::subscribe(std::string book, std::string tag, std::optional<seqnum> from,
                                 callback<delivery> on_delivery) {
  feed::source source{
      .read =
          [self = *this](query request, callback<page> done) mutable {
            consistency level = request.consistency;
            self.read(std::move(request), std::move(done), std::move(level));
          },
      .post = [thread = thread_](std::function<void()> task) { thread->post(std::move(task)); },
      .may_block = [thread = thread_] { return !thread->is_current(); }};
  return subscription{feed::start(std::move(source), {std::move(book), std::move(tag), from},
                                  std::move(on_delivery))};
}

void logbooks::set_aux(std::string book, seqnum seq, std::string value, callback<void> done) {
  aux_request request{std::move(book), seq, std::move(value)};
  callback<aux_value> on_set = [done = std::move(done)](const result<aux_value>& set) {
    done(set.map([](const aux_value&) {}));
  };
  send_read(take_color(request.book), std::move(request), std::move(on_set), {});
}

void logbooks::get_aux(std::string book, seqnum seq, callback<std::string> done, read_level level) {
  aux_request request{std::move(book), seq};
  callback<aux_value> on_found = [done = std::move(done)](result<aux_value> found) {
    done(std::move(found).map([](aux_value value) { return std::move(value.data); }));
  };
  send_read(take_color(request.book), std::move(request), std::move(on_found), std::move(level));
}

void logbooks::trim(quipu::trim request, callback<receipt> done) {
  append(entry{std::move(request)}, std::move(done));
}

void logbooks::set_retention(retention request, callback<receipt> done) {
  append(entry{std::move(request)}, std::move(done));
}

void logbooks::delete_book(std::string book, callback<receipt> done) {
  append(entry{book_deletion{std::move(book)}}, std::move(done));
}

void logbooks::list_books(std::string color, book_query request, callback<book_list> done,
                          read_level level) {
  send_read(check_name("color", color).map([&] { return color; }), std::move(request),
            std::move(done), std::move(level));
}

}  // namespace quipu
