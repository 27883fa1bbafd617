#include "storage/posix_file_system.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "storage/posix_file.hpp"

namespace quipu {
namespace {

class posix_file_system final : public file_system {
public:
  posix_file_system(std::string root, descriptor locked)
      : root_{std::move(root)}, locked_{std::move(locked)} {}

  result<std::unique_ptr<file>> open(const std::string& path, open_mode mode) override {
    return open_posix_file(full(path), mode);
  }

  result<std::map<std::string, std::uint64_t>> list(const std::string& folder) override {
    std::map<std::string, std::uint64_t> sizes;
    std::error_code failure;
    std::filesystem::directory_iterator entry{full(folder), failure};
    for (; !failure && entry != std::filesystem::directory_iterator{}; entry.increment(failure)) {
      std::error_code not_a_file;
      if (const auto size = entry->file_size(not_a_file); !not_a_file) {
        sizes[entry->path().filename()] = size;
      }
    }
    if (failure) {
      return system_failure("list", full(folder), failure.value());
    }
    return sizes;
  }

  result<> rename(const std::string& from, const std::string& to) override {
    const std::string source = full(from);
    if (::rename(source.c_str(), full(to).c_str()) != 0) {
      return system_failure("rename", source);
    }
    return {};
  }

  result<> remove(const std::string& path) override {
    const std::string target = full(path);
    if (::unlink(target.c_str()) != 0 && errno != ENOENT) {
      return system_failure("remove", target);
    }
    return {};
  }

  result<> make_folder(const std::string& folder) override {
    return make_posix_folder(full(folder));
  }

  result<> sync_folder(const std::string& folder) override {
    return sync_posix_folder(full(folder));
  }

  result<std::uint64_t> free_bytes() override {
    struct statvfs space {};
    if (::statvfs(root_.c_str(), &space) != 0) {
      return system_failure("measure the free space of", root_);
    }
    return std::uint64_t{space.f_bavail} * space.f_frsize;
  }

private:
  std::string full(const std::string& path) const { return root_ + '/' + path; }

  std::string root_;
  descriptor locked_;
};

}  // namespace

result<std::unique_ptr<file_system>> open_data_folder(const std::string& path) {
  if (auto made = make_posix_folder(path); !made) {
    return fail(made.error());
  }
  descriptor folder{::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder) {
    return system_failure("open the data folder", path);
  }
  if (::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
    return std::make_unique<posix_file_system>(path, std::move(folder));
  }
  if (errno == EWOULDBLOCK) {
    return fail(error_code::unavailable,
                "the data folder " + path + " is locked by another process; stop that one first");
  }
  return system_failure("lock the data folder", path);
}

std::unique_ptr<file_system> folder_at(const std::string& path) {
  return std::make_unique<posix_file_system>(path, descriptor{-1});
}

}  // namespace quipu
