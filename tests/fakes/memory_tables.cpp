#include "tests/fakes/memory_tables.hpp"

namespace quipu {
namespace {

using row_map = std::map<std::string, std::string, std::less<>>;

tl::unexpected<error> corruption() {
  return fail(error_code::damaged, "the table is corrupt");
}

class memory_cursor final : public cursor {
public:
  memory_cursor(std::shared_ptr<const row_map> rows, bool corrupt)
      : rows_{std::move(rows)}, at_{rows_->end()}, corrupt_{corrupt} {}

  void seek(std::string_view key) override { at_ = rows_->lower_bound(key); }
  void seek_before(std::string_view key) override {
    seek(key);
    step_back();
  }
  void next() override { at_ = std::next(row()); }
  void previous() override {
    at_ = row();
    step_back();
  }

  bool valid() const override { return !corrupt_ && at_ != rows_->end(); }
  std::string_view key() const override { return row()->first; }
  std::string_view value() const override { return row()->second; }
  result<> status() const override { return corrupt_ ? corruption() : result<>{}; }

private:
  row_map::const_iterator row() const {
    ensure(valid(), "a cursor is used only while it is on a row");
    return at_;
  }

  void step_back() { at_ = at_ == rows_->begin() ? rows_->end() : std::prev(at_); }

  std::shared_ptr<const row_map> rows_;
  row_map::const_iterator at_;
  bool corrupt_;
};

}  // namespace

struct memory_tables::contents {
  /// Shared with cursors, and copied only by a write that comes while one of them lives.
  std::shared_ptr<row_map> rows = std::make_shared<row_map>();
  bool open = false;
  bool corrupt = false;

  void apply(const std::vector<row_change>& changes) {
    if (rows.use_count() > 1) {
      rows = std::make_shared<row_map>(*rows);
    }
    for (const auto& change : changes) {
      if (change.value) {
        rows->insert_or_assign(change.key, *change.value);
      } else {
        rows->erase(change.key);
      }
    }
  }
};

class memory_tables::open_table final : public table {
public:
  open_table(memory_tables& store, std::shared_ptr<contents> stored)
      : store_{store}, stored_{std::move(stored)} {
    stored_->open = true;
  }

  ~open_table() override { stored_->open = false; }

  result<std::optional<std::string>> get(std::string_view key) override {
    const std::scoped_lock lock{store_.mutex_};
    if (stored_->corrupt) {
      return corruption();
    }
    const auto found = stored_->rows->find(key);
    return found == stored_->rows->end() ? std::nullopt : std::optional{found->second};
  }

  std::unique_ptr<cursor> scan() override {
    const std::scoped_lock lock{store_.mutex_};
    return std::make_unique<memory_cursor>(stored_->rows, stored_->corrupt);
  }

  result<> write(const std::vector<row_change>& changes) override {
    const std::scoped_lock lock{store_.mutex_};
    if (stored_->corrupt) {
      return corruption();
    }
    if (!failure_) {
      failure_ = store_.write_failure_;
      if (!failure_ || ++store_.failed_writes_ % 2 == 0) {
        stored_->apply(changes);
      }
    }
    return failure_ ? fail(*failure_, "cannot write the table") : result<>{};
  }

  void compact(std::string_view /*from*/, std::string_view /*to*/) override {}

private:
  memory_tables& store_;
  std::shared_ptr<contents> stored_;
  std::optional<error_code> failure_;
};

bool memory_tables::exists(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  return tables_.contains(name);
}

result<std::unique_ptr<table>> memory_tables::open(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  auto& stored = tables_[name];
  if (!stored) {
    stored = std::make_shared<contents>();
  }
  if (stored->open) {
    return fail(error_code::io_failed, "the table " + name + " is open already");
  }
  if (stored->corrupt) {
    return corruption();
  }
  return std::make_unique<open_table>(*this, stored);
}

result<> memory_tables::destroy(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  ensure(!tables_.contains(name) || !tables_.at(name)->open, "only a closed table is destroyed");
  tables_.erase(name);
  return {};
}

void memory_tables::fail_writes(bool failing, error_code code) {
  const std::scoped_lock lock{mutex_};
  write_failure_ = failing ? std::optional{code} : std::nullopt;
}

void memory_tables::corrupt(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = tables_.find(name); found != tables_.end()) {
    found->second->corrupt = true;
  }
}

std::vector<std::string> memory_tables::names() const {
  const std::scoped_lock lock{mutex_};
  std::vector<std::string> all;
  for (const auto& [name, stored] : tables_) {
    all.push_back(name);
  }
  return all;
}

void memory_tables::wipe() {
  const std::scoped_lock lock{mutex_};
  tables_.clear();
}

}  // namespace quipu
