#include "tests/fakes/memory_file_system.hpp"

#include <algorithm>

namespace quipu {
namespace {

std::string_view folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

}  // namespace

class memory_file_system::handle final : public file {
public:
  handle(memory_file_system& disk, std::shared_ptr<memory_file> target, open_mode mode)
      : disk_{disk}, target_{std::move(target)}, mode_{mode}, epoch_{disk.epoch_} {}

  result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    const std::scoped_lock lock{disk_.mutex_};
    return usable().map([&] { return target_->read(offset, into); });
  }

  result<> write(std::uint64_t offset, std::string_view bytes) override {
    const auto alignment = offset | bytes.size() | reinterpret_cast<std::uintptr_t>(bytes.data());
    ensure(mode_ != open_mode::read, "only a file that is open for writing is written");
    ensure(mode_ != open_mode::direct || alignment % block_bytes == 0, "direct writes are aligned");
    const std::scoped_lock lock{disk_.mutex_};
    if (auto room = usable_up_to(offset + bytes.size()); !room) {
      return room;
    }
    if (disk_.failing_writes_) {
      target_->write(offset, bytes.substr(0, disk_.random_() % (bytes.size() + 1)));
      return fail(error_code::io_failed, "cannot write: the disk failed");
    }
    target_->write(offset, bytes);
    return disk_.count_operation();
  }

  result<> sync() override {
    const std::scoped_lock lock{disk_.mutex_};
    auto synced = usable().and_then([&] { return disk_.begin_sync(); });
    if (synced && !disk_.lying_) {
      target_->sync();
    }
    return synced;
  }

  result<> allocate(std::uint64_t size) override {
    const std::scoped_lock lock{disk_.mutex_};
    return usable_up_to(size).and_then([&] {
      target_->extend(size);
      return disk_.count_operation();
    });
  }

  result<std::uint64_t> size() override {
    const std::scoped_lock lock{disk_.mutex_};
    return usable().map([&] { return target_->size(); });
  }

private:
  result<> usable() const {
    if (epoch_ != disk_.epoch_) {
      return fail(error_code::io_failed, "the file was opened before a power cut");
    }
    return disk_.check_power();
  }

  result<> usable_up_to(std::uint64_t size) const {
    return usable().and_then([&] { return disk_.check_room(*target_, size); });
  }

  memory_file_system& disk_;
  std::shared_ptr<memory_file> target_;
  open_mode mode_;
  std::uint64_t epoch_;
};

result<std::unique_ptr<file>> memory_file_system::open(const std::string& path, open_mode mode) {
  const std::scoped_lock lock{mutex_};
  auto ready = check_power();
  if (ready && !names_.contains(path)) {
    ready = mode == open_mode::read ? fail(error_code::absent, "there is no file " + path)
                                    : change_name({"", path, std::make_shared<memory_file>()});
  }
  if (!ready) {
    return fail(ready.error());
  }
  return std::make_unique<handle>(*this, names_.at(path), mode);
}

result<std::map<std::string, std::uint64_t>> memory_file_system::list(const std::string& folder) {
  const std::scoped_lock lock{mutex_};
  std::map<std::string, std::uint64_t> sizes;
  for (const auto& [path, target] : names_) {
    if (folder_of(path) == folder) {
      sizes[path.substr(folder.empty() ? 0 : folder.size() + 1)] = target->size();
    }
  }
  return check_power().map([&] { return std::move(sizes); });
}

result<> memory_file_system::rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock{mutex_};
  if (!names_.contains(from)) {
    return fail(error_code::absent, "there is no file " + from);
  }
  return change_name({from, to, names_.at(from)});
}

result<> memory_file_system::remove(const std::string& path) {
  const std::scoped_lock lock{mutex_};
  return change_name({path, "", nullptr});
}

result<> memory_file_system::make_folder(const std::string& /*folder*/) {
  const std::scoped_lock lock{mutex_};
  return check_power();
}

result<> memory_file_system::sync_folder(const std::string& folder) {
  const std::scoped_lock lock{mutex_};
  auto synced = begin_sync();
  if (synced && !lying_) {
    std::erase_if(unsynced_names_, [&](const name_change& change) {
      const bool here = folder_of(change.to.empty() ? change.from : change.to) == folder;
      if (here) {
        change.apply(synced_names_);
      }
      return here;
    });
  }
  return synced;
}

result<std::uint64_t> memory_file_system::free_bytes() {
  const std::scoped_lock lock{mutex_};
  return check_power().map([&] { return capacity_ - std::min(capacity_, total_size()); });
}

void memory_file_system::power_cut(std::uint64_t seed) {
  const std::scoped_lock lock{mutex_};
  std::mt19937_64 random{seed};
  for (const auto& change : std::exchange(unsynced_names_, {})) {
    if (random() % 2 == 0) {
      change.apply(synced_names_);
    }
  }
  names_ = synced_names_;
  for (const auto& [path, target] : names_) {
    target->lose_power(random);
  }
  ++epoch_;
  operations_left_ = 0;
  powered_ = true;
}

void memory_file_system::arm_power_cut(std::size_t operations) {
  const std::scoped_lock lock{mutex_};
  operations_left_ = operations;
}

bool memory_file_system::powered() const {
  const std::scoped_lock lock{mutex_};
  return powered_;
}

void memory_file_system::fail_writes(bool failing) {
  const std::scoped_lock lock{mutex_};
  failing_writes_ = failing;
}

void memory_file_system::fail_syncs(bool failing) {
  const std::scoped_lock lock{mutex_};
  failing_syncs_ = failing;
}

void memory_file_system::lie_about_syncs(bool lying) {
  const std::scoped_lock lock{mutex_};
  lying_ = lying;
}

void memory_file_system::set_capacity(std::uint64_t bytes) {
  const std::scoped_lock lock{mutex_};
  capacity_ = bytes;
}

std::uint64_t memory_file_system::used_bytes() const {
  const std::scoped_lock lock{mutex_};
  return total_size();
}

std::vector<std::string> memory_file_system::paths() const {
  const std::scoped_lock lock{mutex_};
  std::vector<std::string> all;
  for (const auto& [path, target] : names_) {
    all.push_back(path);
  }
  return all;
}

std::string memory_file_system::contents(const std::string& path) const {
  const std::scoped_lock lock{mutex_};
  std::string bytes(names_.at(path)->size(), '\0');
  names_.at(path)->read(0, bytes);
  return bytes;
}

void memory_file_system::set_contents(const std::string& path, std::string_view bytes) {
  const std::scoped_lock lock{mutex_};
  auto& target = names_[path];
  if (!target) {
    target = synced_names_[path] = std::make_shared<memory_file>();
  }
  *target = {};
  target->write(0, bytes);
  target->sync();
}

void memory_file_system::flip_bit(const std::string& path, std::uint64_t bit) {
  const std::scoped_lock lock{mutex_};
  names_.at(path)->flip_bit(bit);
}

std::optional<std::string> memory_file_system::flip_random_bit(std::string_view prefix) {
  const std::scoped_lock lock{mutex_};
  std::vector<std::string> written;
  for (const auto& [path, target] : names_) {
    if (path.starts_with(prefix) && target->written_size() > 0) {
      written.push_back(path);
    }
  }
  if (written.empty()) {
    return std::nullopt;
  }
  const std::string& path = written[random_() % written.size()];
  memory_file& target = *names_.at(path);
  target.flip_random_bit(random_);
  return path;
}

void memory_file_system::wipe() {
  {
    const std::scoped_lock lock{mutex_};
    synced_names_.clear();
    unsynced_names_.clear();
  }
  power_cut(0);
}

void memory_file_system::name_change::apply(names& folder) const {
  folder.erase(from);
  if (target) {
    // A file has one name, even if the change that gave it its last one was lost.
    std::erase_if(folder, [&](const auto& named) { return named.second == target; });
    folder[to] = target;
  }
}

result<> memory_file_system::check_power() const {
  if (!powered_) {
    return fail(error_code::io_failed, "the power is off");
  }
  return {};
}

result<> memory_file_system::count_operation() {
  if (operations_left_ > 0 && --operations_left_ == 0) {
    powered_ = false;
  }
  return check_power();
}

result<> memory_file_system::begin_sync() {
  if (failing_syncs_) {
    return fail(error_code::io_failed, "cannot sync: the disk failed");
  }
  return count_operation();
}

result<> memory_file_system::change_name(name_change change) {
  return check_power().and_then([&] {
    unsynced_names_.emplace_back(std::move(change)).apply(names_);
    return count_operation();
  });
}

result<> memory_file_system::check_room(const memory_file& growing, std::uint64_t size) const {
  if (size > growing.size() && total_size() + (size - growing.size()) > capacity_) {
    return fail(error_code::no_space, "no space left on the disk");
  }
  return {};
}

std::uint64_t memory_file_system::total_size() const {
  std::uint64_t total = 0;
  for (const auto& [path, target] : names_) {
    total += target->size();
  }
  return total;
}

}  // namespace quipu
