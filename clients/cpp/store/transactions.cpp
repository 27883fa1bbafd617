#include "clients/cpp/store/transactions.hpp"

#include <random>
#include <thread>

#include <fmt/format.h>

#include "messages/queue/in_transaction.hpp"
#include "messages/steady_clock.hpp"

namespace quipu {

transaction::transaction(session_access access, const stores::transaction_options& options)
    : access_{std::move(access)}, work_{std::make_shared<stores::transaction>(options)} {}

// The caller waits, so the task may refer to its variables.
template <class Reply, class Task>
result<Reply> transaction::in_color_of(const result<book_name>& name, Task task) {
  if (!name) {
    return fail(name.error());
  }
  if (color_.value_or(name->color) != name->color) {
    return fail(
        error_code::invalid,
        fmt::format("a transaction cannot span the colors '{}' and '{}'", *color_, name->color));
  }
  color_ = name->color;
  return access_.wait<Reply>([&](callback<Reply> done) {
    const auto start = [&](session& log, callback<Reply> ended) {
      task(log, name->book, std::move(ended));
    };
    access_.run<Reply>(name->color, 0, start, std::move(done));
  });
}

template <class Reply>
result<Reply> transaction::vital(result<Reply> outcome) {
  if (!outcome && !failed_write_) {
    failed_write_ = outcome.error();
  }
  return outcome;
}

result<std::optional<stores::object>> transaction::get(const store& from, std::string key) {
  return get_many(from, {std::move(key)}).map([](stores::object_page page) {
    return page.objects.at(0).exists() ? std::optional{std::move(page.objects[0])} : std::nullopt;
  });
}

result<stores::object_page> transaction::get_many(const store& from,
                                                  std::vector<std::string> keys) {
  return in_color_of<stores::object_page>(from.name(), [&](session& log, auto& name, auto done) {
    work_->get(log, {name, std::move(keys)}, std::move(done));
  });
}

result<stores::object_page> transaction::list(const store& from, stores::list_request request) {
  return in_color_of<stores::object_page>(from.name(), [&](session& log, auto& name, auto done) {
    request.store = name;
    work_->list(log, std::move(request), std::move(done));
  });
}

result<std::string> transaction::write(const store& to, std::string key, stores::change change) {
  const auto task = [&](session& log, const std::string& name, callback<stores::object> done) {
    work_->write(log, {name, std::move(key), std::move(change)}, std::move(done));
  };
  return in_color_of<stores::object>(to.name(), task).map([](stores::object made) {
    return std::move(made.value);
  });
}

result<> transaction::put(const store& to, std::string key, std::string json) {
  return vital(write(to, std::move(key), {stores::change_kind::put, std::move(json)}))
      .map([](const std::string&) {});
}

result<> transaction::remove(const store& from, std::string key) {
  return vital(write(from, std::move(key), {stores::change_kind::remove}))
      .map([](const std::string&) {});
}

result<std::string> transaction::patch(const store& in, std::string key, std::string json,
                                       bool create) {
  return write(in, std::move(key), {stores::change_kind::json_patch, std::move(json), create});
}

result<std::string> transaction::merge(const store& in, std::string key, std::string json,
                                       bool create) {
  return write(in, std::move(key), {stores::change_kind::merge_patch, std::move(json), create});
}

result<> transaction::append(std::string_view book, std::string data,
                             std::vector<std::string> tags) {
  return vital(in_color_of<void>(parse_book(book), [&](session& /*log*/, auto& name, auto done) {
    work_->add({{{name, std::move(tags), std::move(data)}}});
    done({});
  }));
}

result<> transaction::push(std::string_view queue, queues::new_message pushed) {
  return vital(
      in_color_of<void>(parse_book(queue, "queue"), [&](session& /*log*/, auto& name, auto done) {
        commit_parts parts;
        done(queues::add_push(parts, name, std::move(pushed), access_.position()).map([&] {
          work_->add(std::move(parts));
        }));
      }));
}

result<> transaction::ack(std::string_view queue, queues::lease_receipt held) {
  const auto task = [&](session& log, const std::string& name, callback<commit_parts> done) {
    queues::add_ack(log, name, held, std::move(done));
  };
  return vital(in_color_of<commit_parts>(parse_book(queue, "queue"), task))
      .map([&](commit_parts parts) { work_->add(std::move(parts)); });
}

result<receipt> transaction::commit() {
  if (failed_write_) {
    return fail(*failed_write_);
  }
  const book_name color{{}, color_.value_or(std::string{main_color})};
  return in_color_of<receipt>(color, [&](session& log, auto& /*name*/, auto done) {
    work_->commit(log, {}, std::move(done));
  });
}

result<receipt> transactor::run(const body& work, const transact_options& options) const {
  constexpr duration longest_pause = std::chrono::milliseconds{100};
  thread_local std::minstd_rand jitter{std::random_device{}()};
  const instant give_up_at = steady_now() + options.patience;
  auto level = access_.level(options.level);
  for (duration pause{500}; level; pause = std::min(2 * pause, longest_pause), level = latest{}) {
    transaction attempt{access_, {.isolation = options.isolation, .consistency = *level}};
    auto outcome = work(attempt).and_then([&] { return attempt.commit(); });
    const bool may_retry = !outcome && (outcome.error() == stores::conflict() ||
                                        outcome.error().code == error_code::trimmed);
    if (!may_retry || steady_now() >= give_up_at) {
      return outcome;
    }
    std::this_thread::sleep_for(duration{jitter() % pause.count()});
  }
  return fail(std::move(level.error()));
}

result<stores::script_outcome> transactor::run(stores::script steps, std::string color) const {
  return access_.wait<stores::script_outcome>(
      [&](auto done) { run(std::move(steps), std::move(done), std::move(color)); });
}

void transactor::run(stores::script steps, callback<stores::script_outcome> done,
                     std::string color) const {
  auto level = access_.level({}, steps.options.consistency);
  if (!level) {
    return done(fail(std::move(level.error())));
  }
  steps.options.consistency = std::move(*level);
  auto task = [access = access_, asked = std::make_shared<stores::script>(std::move(steps))](
                  session& log, auto ended) {
    std::ignore = asked->producer.join(access.position());
    stores::run(log, asked, std::move(ended));
  };
  access_.run<stores::script_outcome>(std::move(color), 0, std::move(task), std::move(done));
}

}  // namespace quipu
