#pragma once

#include "actors/library/service.hpp"

namespace quipu::queues {

/// Requests about one book that run side by side, and what is to follow them. It must outlive them.
class errands {
public:
  /// If any request fails, `on_failure` runs in place of what was to follow.
  errands(service_context& world, std::string book, std::function<void(const error&)> on_failure)
      : world_{world}, book_{std::move(book)}, on_failure_{std::move(on_failure)} {}

  const std::string& book() const { return book_; }
  /// Of the reads from now on.
  void set_level(consistency level) { level_ = std::move(level); }

  // Each `take` may add errands.
  void read(query range, std::function<void(page&)> take);
  /// Reads forward through `range.to`, or until it has `most` records.
  void read_pages(query range, std::uint64_t most, std::function<void(page&)> take);
  void tags(tag_query asked, std::function<void(tag_list&)> take);
  void append(entry request, std::function<void(receipt&)> take);

  /// As if a request had failed. For a `take` to call.
  void give_up(error why) { failure_ = std::move(why); }

  /// Runs `next` once no errand is left, which may be at once.
  void then(std::function<void()> next);

private:
  template <class T>
  callback<T> counted(std::function<void(T&)> take);
  void go_on();

  service_context& world_;
  std::string book_;
  std::function<void(const error&)> on_failure_;
  consistency level_;

  std::size_t open_ = 0;
  std::optional<error> failure_;
  std::function<void()> next_;
};

}  // namespace quipu::queues
