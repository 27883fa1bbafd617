#pragma once

#include "clients/cpp/session_access.hpp"
#include "messages/spelling.hpp"
#include "messages/store/requests.hpp"

namespace quipu {

struct get_options {
  stores::moment at;
  read_level level;
};

struct write_options {
  stores::condition condition;
  /// A patch takes an absent object for `{}`.
  bool create = false;
  std::string idempotency_key;
};

/// A store of JSON objects, `name` or `name@color`, used through a client or a context. Documents
/// and patches are JSON text. Forms, callbacks and levels are as for `logbooks`, and a request's
/// own `store` is ignored. Unconditional writes apply in the order of the calls.
class store {
public:
  store(const logbooks& owner, std::string_view name);

  /// Fails with `absent` if there is no such object.
  result<stores::object> get(std::string key, get_options options = {}) const;
  void get(std::string key, callback<stores::object> done, get_options options = {}) const;
  /// All on one snapshot. Those that are absent do not `exist`.
  result<stores::object_page> get_many(std::vector<std::string> keys,
                                       get_options options = {}) const;
  void get_many(std::vector<std::string> keys, callback<stores::object_page> done,
                get_options options = {}) const;
  result<stores::object_page> list(stores::list_request request = {}, read_level level = {}) const;
  void list(stores::list_request request, callback<stores::object_page> done,
            read_level level = {}) const;
  /// With `after` and `wait`, this watches an object.
  result<stores::version_page> versions(stores::versions_request request,
                                        read_level level = {}) const;
  void versions(stores::versions_request request, callback<stores::version_page> done,
                read_level level = {}) const;

  using written = stores::written;
  result<written> put(std::string key, std::string json, write_options options = {}) const;
  result<written> remove(std::string key, write_options options = {}) const;
  /// A JSON Patch and a Merge Patch. Both return the new document.
  result<written> patch(std::string key, std::string json, write_options options = {}) const;
  result<written> merge(std::string key, std::string json, write_options options = {}) const;
  /// Any of those four.
  result<written> write(std::string key, stores::change change, write_options options = {}) const;
  void write(std::string key, stores::change change, callback<written> done,
             write_options options = {}) const;

  result<stores::store_info> describe(read_level level = {}) const;
  void describe(callback<stores::store_info> done, read_level level = {}) const;
  result<stores::store_info> configure(stores::settings_change request) const;
  void configure(stores::settings_change request, callback<stores::store_info> done) const;

  /// Or what is wrong with the name.
  const result<book_name>& name() const { return name_; }

private:
  template <class Request, class Reply, class Operation>
  void send(Request request, std::size_t bytes, Operation operation, callback<Reply> done) const;
  template <class Request, class Reply, class Operation>
  void send_read(Request request, read_level level, Operation operation,
                 callback<Reply> done) const;

  session_access access_;
  result<book_name> name_;
};

/// A JSON Patch that adds `amount` to the number at `path`, such as "/visits".
std::string increment_patch(std::string_view path, std::int64_t amount);

}  // namespace quipu
