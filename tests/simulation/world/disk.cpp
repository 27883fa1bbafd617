#include "tests/simulation/world/disk.hpp"

namespace quipu::simulation {

class disk::watched_file final : public file {
public:
  watched_file(disk& owner, std::unique_ptr<file> inner,
               std::shared_ptr<std::vector<record_id>> unsynced)
      : disk_{owner}, inner_{std::move(inner)}, unsynced_{std::move(unsynced)} {}

  result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    return inner_->read(offset, into);
  }

  result<> write(std::uint64_t offset, std::string_view bytes) override {
    return disk_.begin_change().and_then([&] {
      find_payloads(bytes, *unsynced_);
      return inner_->write(offset, bytes);
    });
  }

  result<> sync() override {
    return disk_.begin_change().and_then([&] { return inner_->sync(); }).map([&] {
      disk_.note_synced(*unsynced_);
    });
  }

  result<> allocate(std::uint64_t size) override {
    return disk_.begin_change().and_then([&] { return inner_->allocate(size); });
  }

  result<std::uint64_t> size() override { return inner_->size(); }

private:
  disk& disk_;
  std::unique_ptr<file> inner_;
  std::shared_ptr<std::vector<record_id>> unsynced_;
};

class disk::watched_table final : public table {
public:
  watched_table(disk& owner, std::unique_ptr<table> inner)
      : disk_{owner}, inner_{std::move(inner)} {}

  result<std::optional<std::string>> get(std::string_view key) override { return inner_->get(key); }
  std::unique_ptr<cursor> scan() override { return inner_->scan(); }
  void compact(std::string_view from, std::string_view to) override { inner_->compact(from, to); }

  result<> write(const std::vector<row_change>& changes) override {
    return disk_.begin_change().and_then([&] { return inner_->write(changes); });
  }

private:
  disk& disk_;
  std::unique_ptr<table> inner_;
};

result<std::unique_ptr<file>> disk::open(const std::string& path, open_mode mode) {
  if (blown()) {
    return fail(begin_change().error());
  }
  return files.open(path, mode).map([&](std::unique_ptr<file> inner) -> std::unique_ptr<file> {
    auto& unsynced = unsynced_[path];
    if (!unsynced) {
      unsynced = std::make_shared<std::vector<record_id>>();
    }
    return std::make_unique<watched_file>(*this, std::move(inner), unsynced);
  });
}

result<std::map<std::string, std::uint64_t>> disk::list(const std::string& folder) {
  return files.list(folder);
}

result<> disk::rename(const std::string& from, const std::string& to) {
  return begin_change().and_then([&] { return files.rename(from, to); }).map([&] {
    unsynced_[to] = std::move(unsynced_[from]);
  });
}

result<> disk::remove(const std::string& path) {
  return begin_change().and_then([&] { return files.remove(path); });
}

result<> disk::make_folder(const std::string& folder) {
  return files.make_folder(folder);
}

result<> disk::sync_folder(const std::string& folder) {
  return begin_change().and_then([&] { return files.sync_folder(folder); });
}

result<std::uint64_t> disk::free_bytes() {
  return files.free_bytes();
}

bool disk::exists(const std::string& name) {
  return tables.exists(name);
}

result<std::unique_ptr<table>> disk::open(const std::string& name) {
  return tables.open(name).map([&](std::unique_ptr<table> inner) -> std::unique_ptr<table> {
    return std::make_unique<watched_table>(*this, std::move(inner));
  });
}

result<> disk::destroy(const std::string& name) {
  return begin_change().and_then([&] { return tables.destroy(name); });
}

// What a power cut has spared is as good as synced.
void disk::lose_power(std::uint64_t seed) {
  files.power_cut(seed);
  archive.power_cut(~seed);
  std::vector<record_id> spared = records();
  unsynced_.clear();
  note_synced(spared);
}

void disk::wipe() {
  files.wipe();
  archive.wipe();
  tables.wipe();
  unsynced_.clear();
  decayed = false;
}

std::vector<record_id> disk::records() const {
  std::vector<record_id> found;
  for (const memory_file_system* device : {&files, &archive}) {
    for (const std::string& path : device->paths()) {
      find_payloads(device->contents(path), found);
    }
  }
  std::ranges::sort(found);
  return found;
}

result<> disk::begin_change() {
  ++changes_;
  return blown() ? fail(error_code::io_failed, "the process is dead") : result<>{};
}

void disk::note_synced(std::vector<record_id>& records) {
  synced_.insert(records.begin(), records.end());
  records.clear();
}

}  // namespace quipu::simulation
