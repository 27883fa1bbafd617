#include "clients/cpp/blocking.hpp"

#include "clients/cpp/logbooks.hpp"

// The blocking form of each operation, which waits for the form that takes a callback.

namespace quipu {

result<receipt> logbooks::append(std::string book, std::string data,
                                 std::vector<std::string> tags) {
  return await<receipt>(*thread_, [&](auto done) {
    append(std::move(book), std::move(data), std::move(tags), std::move(done));
  });
}

result<receipt> logbooks::append(entry request) {
  return await<receipt>(*thread_, [&](auto done) { append(std::move(request), std::move(done)); });
}

result<page> logbooks::read(query request, read_level level) {
  return await<page>(*thread_, [&](auto done) { read(std::move(request), done, level); });
}

result<record> logbooks::read_next(std::string book, std::string tag, seqnum from,
                                   read_level level) {
  return await<record>(*thread_, [&](auto done) { read_next(book, tag, from, done, level); });
}

result<record> logbooks::read_previous(std::string book, std::string tag, seqnum from,
                                       read_level level) {
  return await<record>(*thread_, [&](auto done) { read_previous(book, tag, from, done, level); });
}

result<record> logbooks::check_tail(std::string book, std::string tag, read_level level) {
  return await<record>(*thread_, [&](auto done) { check_tail(book, tag, done, level); });
}

result<record> logbooks::read_at(std::string book, seqnum seq, read_level level) {
  return await<record>(*thread_, [&](auto done) { read_at(book, seq, done, level); });
}

result<> logbooks::set_aux(std::string book, seqnum seq, std::string value) {
  return await<void>(*thread_, [&](auto done) { set_aux(book, seq, std::move(value), done); });
}

result<std::string> logbooks::get_aux(std::string book, seqnum seq, read_level level) {
  return await<std::string>(*thread_, [&](auto done) { get_aux(book, seq, done, level); });
}

result<receipt> logbooks::trim(quipu::trim request) {
  return append(entry{std::move(request)});
}

result<receipt> logbooks::set_retention(retention request) {
  return append(entry{std::move(request)});
}

result<receipt> logbooks::delete_book(std::string book) {
  return append(entry{book_deletion{std::move(book)}});
}

result<book_list> logbooks::list_books(std::string color, book_query request, read_level level) {
  return await<book_list>(*thread_, [&](auto done) { list_books(color, request, done, level); });
}

}  // namespace quipu
