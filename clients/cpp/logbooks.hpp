#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clients/cpp/subscription.hpp"
#include "messages/logbook.hpp"

namespace quipu {

class io_thread;
class shared_position;

/// Overrides a read's level. Without it a `client` reads the latest, or as the request says, and a
/// `context` reads at its own position.
using read_level = std::optional<consistency>;

/// The LogBook API, as a `client` and a `context` offer it. A book is `name` or `name@color`, and
/// an empty tag means the whole book. Any thread may call.
/// To read or subscribe to all the books of a color, name the book `@color`.
///
/// Each operation has a blocking form and one that takes a callback. A callback runs exactly once,
/// on the client's I/O thread; or before the call returns, if the request is refused on sight. It
/// must not throw. It may make further calls, but no blocking ones.
class logbooks {
public:
  result<receipt> append(std::string book, std::string data, std::vector<std::string> tags = {});
  void append(std::string book, std::string data, std::vector<std::string> tags,
              callback<receipt> done);
  result<receipt> append(entry request);
  void append(entry request, callback<receipt> done);

  result<page> read(query request, read_level level = {});
  void read(query request, callback<page> done, read_level level = {});

  /// The first record at or after `from`. These four fail with `absent` if there is no record.
  result<record> read_next(std::string book, std::string tag, seqnum from, read_level level = {});
  void read_next(std::string book, std::string tag, seqnum from, callback<record> done,
                 read_level level = {});
  /// The last record at or before `from`.
  result<record> read_previous(std::string book, std::string tag, seqnum from,
                               read_level level = {});
  void read_previous(std::string book, std::string tag, seqnum from, callback<record> done,
                     read_level level = {});
  result<record> check_tail(std::string book, std::string tag = {}, read_level level = {});
  void check_tail(std::string book, std::string tag, callback<record> done, read_level level = {});
  result<record> read_at(std::string book, seqnum seq, read_level level = {});
  void read_at(std::string book, seqnum seq, callback<record> done, read_level level = {});

  /// Follows a stream from `from`, or from its first live record. With `on_delivery`, records are
  /// passed to it until one call brings an error. Without, they are taken with `next`.
  [[nodiscard]] subscription subscribe(std::string book, std::string tag = {},
                                       std::optional<seqnum> from = {},
                                       callback<delivery> on_delivery = {});

  result<> set_aux(std::string book, seqnum seq, std::string value);
  void set_aux(std::string book, seqnum seq, std::string value, callback<void> done);
  /// Fails with `absent` if no value is kept.
  result<std::string> get_aux(std::string book, seqnum seq, read_level level = {});
  void get_aux(std::string book, seqnum seq, callback<std::string> done, read_level level = {});

  result<receipt> trim(quipu::trim request);
  void trim(quipu::trim request, callback<receipt> done);
  result<receipt> set_retention(retention request);
  void set_retention(retention request, callback<receipt> done);
  result<receipt> delete_book(std::string book);
  void delete_book(std::string book, callback<receipt> done);
  result<book_list> list_books(std::string color = "main", book_query request = {},
                               read_level level = {});
  void list_books(std::string color, book_query request, callback<book_list> done,
                  read_level level = {});

protected:
  logbooks(std::shared_ptr<io_thread> thread, std::shared_ptr<shared_position> position)
      : thread_{std::move(thread)}, position_{std::move(position)} {}

  const std::shared_ptr<io_thread>& thread() const { return thread_; }
  /// Null unless this is a context.
  shared_position* kept_position() const { return position_.get(); }

private:
  friend class session_access;

  template <class Request, class Reply>
  void send(result<std::string> color, Request&& request, callback<Reply>&& done);
  template <class Request, class Reply>
  void send_read(result<std::string> color, Request&& request, callback<Reply>&& done,
                 read_level&& level);
  void read_one(query request, callback<record> done, read_level level);

  std::shared_ptr<io_thread> thread_;
  std::shared_ptr<shared_position> position_;
};

}  // namespace quipu
