#pragma once

#include "clients/cpp/store/store.hpp"
#include "messages/store/script.hpp"

namespace quipu {

/// One attempt at a transaction: it reads one snapshot and its own writes. All that it names must
/// be in one color. Its calls block. Any write but a patch that fails also fails the commit.
class transaction {
public:
  /// Nothing if the object is absent.
  result<std::optional<stores::object>> get(const store& from, std::string key);
  result<stores::object_page> get_many(const store& from, std::vector<std::string> keys);
  result<stores::object_page> list(const store& from, stores::list_request request = {});

  result<> put(const store& to, std::string key, std::string json);
  /// An absent key is no error.
  result<> remove(const store& from, std::string key);
  /// These two return the new document.
  result<std::string> patch(const store& in, std::string key, std::string json,
                            bool create = false);
  result<std::string> merge(const store& in, std::string key, std::string json,
                            bool create = false);

  result<> append(std::string_view book, std::string data, std::vector<std::string> tags = {});
  result<> push(std::string_view queue, queues::new_message pushed);
  /// The transaction commits only if the receipt is still good.
  result<> ack(std::string_view queue, queues::lease_receipt held);

private:
  friend class transactor;

  transaction(session_access access, const stores::transaction_options& options);

  template <class Reply, class Task>
  result<Reply> in_color_of(const result<book_name>& name, Task task);
  template <class Reply>
  result<Reply> vital(result<Reply> outcome);
  result<std::string> write(const store& to, std::string key, stores::change change);
  result<receipt> commit();

  session_access access_;
  std::shared_ptr<stores::transaction> work_;
  std::optional<std::string> color_;
  std::optional<error> failed_write_;
};

struct transact_options {
  stores::isolation isolation = stores::isolation::serializable;
  /// Of the snapshot. Any is safe for a transaction that writes, since a stale one conflicts.
  read_level level;
  /// How long conflicts are retried.
  duration patience = std::chrono::seconds{30};
};

/// Runs transactions through a client or a context.
class transactor {
public:
  explicit transactor(const logbooks& owner) : access_{owner} {}

  using body = std::function<result<>(transaction&)>;
  /// Calls `work` and commits, unless that returns an error. After a conflict it pauses and calls
  /// it again, so it should have no other effects. A read-only one gives seqnum 0.
  result<receipt> run(const body& work, const transact_options& options = {}) const;

  /// A transaction that is given whole. Its names have no `@color`.
  result<stores::script_outcome> run(stores::script steps, std::string color = "main") const;
  void run(stores::script steps, callback<stores::script_outcome> done,
           std::string color = "main") const;

private:
  session_access access_;
};

}  // namespace quipu
