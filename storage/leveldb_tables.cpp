#include "storage/leveldb_tables.hpp"

#include <mutex>

#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>

#include "messages/limits.hpp"
#include "storage/leveldb_environment.hpp"
#include "storage/posix_file.hpp"

namespace quipu {
namespace {

namespace fs = std::filesystem;

leveldb::ReadOptions verified() {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  return options;
}

leveldb::WriteOptions synced() {
  leveldb::WriteOptions options;
  options.sync = true;
  return options;
}

leveldb::Slice slice_of(std::string_view bytes) {
  return {bytes.data(), bytes.size()};
}

std::string_view view_of(leveldb::Slice bytes) {
  return {bytes.data(), bytes.size()};
}

result<> result_of(const leveldb::Status& status) {
  if (status.ok()) {
    return {};
  }
  std::string why = status.ToString();
  // Besides corruption: a file that is missing, and a manifest that names another comparator.
  if (!status.IsIOError()) {
    return fail(error_code::damaged, std::move(why));
  }
  // LevelDB keeps only the text of the system's error.
  const bool full = why.ends_with(std::generic_category().message(ENOSPC)) ||
                    why.ends_with(std::generic_category().message(EDQUOT));
  return fail(full ? error_code::no_space : error_code::io_failed, std::move(why));
}

class leveldb_cursor final : public cursor {
public:
  explicit leveldb_cursor(leveldb::DB& database) : rows_{database.NewIterator(verified())} {}

  void seek(std::string_view key) override { rows_->Seek(slice_of(key)); }
  void seek_before(std::string_view key) override {
    seek(key);
    if (rows_->Valid()) {
      rows_->Prev();
    } else {
      rows_->SeekToLast();
    }
  }
  void next() override { rows_->Next(); }
  void previous() override { rows_->Prev(); }

  // An iterator steps over a bad block and stays valid, which would pass for absence.
  bool valid() const override { return rows_->Valid() && rows_->status().ok(); }
  std::string_view key() const override { return view_of(rows_->key()); }
  std::string_view value() const override { return view_of(rows_->value()); }
  result<> status() const override { return result_of(rows_->status()); }

private:
  std::unique_ptr<leveldb::Iterator> rows_;
};

/// What the databases of one store point to.
struct shared_parts {
  std::unique_ptr<leveldb::Cache> blocks{leveldb::NewLRUCache(8_MiB)};
  std::unique_ptr<const leveldb::FilterPolicy> filter{leveldb::NewBloomFilterPolicy(10)};
};

class leveldb_table final : public table {
public:
  leveldb_table(std::shared_ptr<shared_parts> shared, std::unique_ptr<leveldb::DB> database)
      : shared_{std::move(shared)}, database_{std::move(database)} {}

  result<std::optional<std::string>> get(std::string_view key) override {
    std::string value;
    const auto status = database_->Get(verified(), slice_of(key), &value);
    if (status.IsNotFound()) {
      return std::nullopt;
    }
    return result_of(status).map([&] { return std::optional{std::move(value)}; });
  }

  std::unique_ptr<cursor> scan() override { return std::make_unique<leveldb_cursor>(*database_); }

  result<> write(const std::vector<row_change>& changes) override {
    leveldb::WriteBatch batch;
    for (const auto& change : changes) {
      if (change.value) {
        batch.Put(change.key, *change.value);
      } else {
        batch.Delete(change.key);
      }
    }
    // After a failed append to its log, LevelDB would accept writes and lose them on reopening.
    const std::scoped_lock lock{writing_};
    if (written_.ok()) {
      written_ = database_->Write(synced(), &batch);
    }
    return result_of(written_);
  }

  void compact(std::string_view from, std::string_view to) override {
    const auto first = slice_of(from);
    const auto last = slice_of(to);
    database_->CompactRange(&first, &last);
  }

private:
  std::shared_ptr<shared_parts> shared_;
  std::unique_ptr<leveldb::DB> database_;
  std::mutex writing_;
  leveldb::Status written_;
};

/// LevelDB would take such a folder for a new database, and delete the rows in it.
bool has_lost_its_root(const fs::path& database) {
  std::vector<std::string> names;
  leveldb_environment().GetChildren(database, &names);
  const auto holds_rows = [](const std::string& name) {
    return name.ends_with(".ldb") || name.ends_with(".log");
  };
  return std::ranges::any_of(names, holds_rows) && std::ranges::count(names, "CURRENT") == 0;
}

class leveldb_store final : public table_store {
public:
  explicit leveldb_store(fs::path folder) : folder_{std::move(folder)} {}

  bool exists(const std::string& name) override {
    return leveldb_environment().FileExists(folder_ / name);
  }

  result<std::unique_ptr<table>> open(const std::string& name) override {
    const fs::path path = folder_ / name;
    if (has_lost_its_root(path)) {
      return fail(error_code::damaged, path.string() + " has lost its CURRENT file");
    }
    std::unique_ptr<leveldb::DB> database;
    return make_posix_folder(path)
        .and_then([&] {
          leveldb::DB* opened = nullptr;
          const auto status = leveldb::DB::Open(options(), path, &opened);
          database.reset(opened);
          return result_of(status);
        })
        .and_then([&] { return sync_posix_folder(path); })
        .map([&]() -> std::unique_ptr<table> {
          return std::make_unique<leveldb_table>(shared_, std::move(database));
        });
  }

  // The folder is renamed first, so that a crash leaves all of the table or none.
  result<> destroy(const std::string& name) override {
    const fs::path doomed = folder_ / (name + ".doomed");
    auto destroyed = remove_folder(doomed);
    if (!destroyed || !exists(name)) {
      return destroyed;
    }
    return result_of(leveldb_environment().RenameFile(folder_ / name, doomed))
        .and_then([&] { return sync_posix_folder(folder_); })
        .and_then([&] { return remove_folder(doomed); });
  }

private:
  static result<> remove_folder(const fs::path& path) {
    std::error_code failure;
    fs::remove_all(path, failure);
    return failure ? system_failure("remove", path, failure.value()) : result<>{};
  }

  leveldb::Options options() const {
    leveldb::Options chosen;
    chosen.env = &leveldb_environment();
    chosen.create_if_missing = true;
    chosen.paranoid_checks = true;
    chosen.write_buffer_size = 16_MiB;
    chosen.block_cache = shared_->blocks.get();
    chosen.filter_policy = shared_->filter.get();
    // Each open file holds a descriptor, and its index and filter in memory.
    chosen.max_open_files = 128;
    chosen.max_file_size = 8_MiB;
    return chosen;
  }

  fs::path folder_;
  std::shared_ptr<shared_parts> shared_ = std::make_shared<shared_parts>();
};

}  // namespace

std::unique_ptr<table_store> leveldb_tables(const std::string& folder) {
  return std::make_unique<leveldb_store>(folder);
}

}  // namespace quipu
