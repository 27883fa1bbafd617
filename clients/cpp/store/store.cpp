#include "clients/cpp/store/store.hpp"

#include <fmt/format.h>

#include "messages/json/exact_json.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/operations.hpp"

namespace quipu {

store::store(const logbooks& owner, std::string_view name)
    : access_{owner}, name_{parse_book(name, "store")} {}

template <class Request, class Reply, class Operation>
void store::send(Request request, std::size_t bytes, Operation operation,
                 callback<Reply> done) const {
  if (!name_) {
    return done(fail(name_.error()));
  }
  request.store = name_->book;
  auto task = [request = std::move(request), operation](session& log,
                                                        callback<Reply> ended) mutable {
    operation(log, std::move(request), std::move(ended));
  };
  access_.run<Reply>(name_->color, bytes, std::move(task), std::move(done));
}

template <class Request, class Reply, class Operation>
void store::send_read(Request request, read_level level, Operation operation,
                      callback<Reply> done) const {
  auto chosen = access_.level(std::move(level), request.consistency);
  if (!chosen) {
    return done(fail(std::move(chosen.error())));
  }
  request.consistency = std::move(*chosen);
  send(std::move(request), 0, operation, std::move(done));
}

result<stores::object> store::get(std::string key, get_options options) const {
  return access_.wait<stores::object>(
      [&](auto done) { get(std::move(key), std::move(done), std::move(options)); });
}

void store::get(std::string key, callback<stores::object> done, get_options options) const {
  auto take_one = [done = std::move(done)](result<stores::object_page> page) {
    done(page.and_then([](stores::object_page& got) -> result<stores::object> {
      stores::object& found = got.objects.at(0);
      return found.exists() ? result<stores::object>{std::move(found)}
                            : fail(stores::no_such_object(found.key));
    }));
  };
  get_many({std::move(key)}, std::move(take_one), std::move(options));
}

result<stores::object_page> store::get_many(std::vector<std::string> keys,
                                            get_options options) const {
  return access_.wait<stores::object_page>(
      [&](auto done) { get_many(std::move(keys), std::move(done), std::move(options)); });
}

void store::get_many(std::vector<std::string> keys, callback<stores::object_page> done,
                     get_options options) const {
  send_read(stores::get_request{.keys = std::move(keys), .at = options.at},
            std::move(options.level), stores::get, std::move(done));
}

result<stores::object_page> store::list(stores::list_request request, read_level level) const {
  return access_.wait<stores::object_page>(
      [&](auto done) { list(std::move(request), std::move(done), std::move(level)); });
}

void store::list(stores::list_request request, callback<stores::object_page> done,
                 read_level level) const {
  send_read(std::move(request), std::move(level), stores::list, std::move(done));
}

result<stores::version_page> store::versions(stores::versions_request request,
                                             read_level level) const {
  return access_.wait<stores::version_page>(
      [&](auto done) { versions(std::move(request), std::move(done), std::move(level)); });
}

void store::versions(stores::versions_request request, callback<stores::version_page> done,
                     read_level level) const {
  send_read(std::move(request), std::move(level), stores::versions, std::move(done));
}

auto store::put(std::string key, std::string json, write_options options) const -> result<written> {
  return write(std::move(key), {stores::change_kind::put, std::move(json)}, std::move(options));
}

auto store::remove(std::string key, write_options options) const -> result<written> {
  return write(std::move(key), {stores::change_kind::remove}, std::move(options));
}

auto store::patch(std::string key, std::string json, write_options options) const
    -> result<written> {
  return write(std::move(key), {stores::change_kind::json_patch, std::move(json)},
               std::move(options));
}

auto store::merge(std::string key, std::string json, write_options options) const
    -> result<written> {
  return write(std::move(key), {stores::change_kind::merge_patch, std::move(json)},
               std::move(options));
}

auto store::write(std::string key, stores::change change, write_options options) const
    -> result<written> {
  return access_.wait<written>([&](auto done) {
    write(std::move(key), std::move(change), std::move(done), std::move(options));
  });
}

void store::write(std::string key, stores::change change, callback<written> done,
                  write_options options) const {
  const std::size_t bytes = key.size() + change.json.size();
  change.creates = change.creates || options.create;
  stores::write_request request{{},
                                std::move(key),
                                std::move(change),
                                std::move(options.condition),
                                std::move(options.idempotency_key)};
  send(
      std::move(request), bytes,
      [](session& log, auto asked, auto ended) {
        stores::write(log, std::move(asked), std::move(ended));
      },
      std::move(done));
}

result<stores::store_info> store::describe(read_level level) const {
  return access_.wait<stores::store_info>(
      [&](auto done) { describe(std::move(done), std::move(level)); });
}

void store::describe(callback<stores::store_info> done, read_level level) const {
  const auto operation = [](session& log, const stores::get_request& asked, auto ended) {
    stores::describe(log, asked.store, asked.consistency, std::move(ended));
  };
  send_read(stores::get_request{}, std::move(level), operation, std::move(done));
}

result<stores::store_info> store::configure(stores::settings_change request) const {
  return access_.wait<stores::store_info>(
      [&](auto done) { configure(std::move(request), std::move(done)); });
}

void store::configure(stores::settings_change request, callback<stores::store_info> done) const {
  send(std::move(request), 0, stores::configure, std::move(done));
}

std::string increment_patch(std::string_view path, std::int64_t amount) {
  return fmt::format(R"([{{"op":"increment","path":{},"value":{}}}])", json_string(path), amount);
}

}  // namespace quipu
