#include "storage/posix_file.hpp"

#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

namespace quipu {
namespace {

class posix_file final : public file {
public:
  posix_file(descriptor opened, std::string path)
      : descriptor_{std::move(opened)}, path_{std::move(path)} {}

  result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const auto count = TEMP_FAILURE_RETRY(::pread(
          descriptor_.get(), &into[done], into.size() - done, static_cast<off_t>(offset + done)));
      if (count < 0) {
        return system_failure("read", path_);
      }
      if (count == 0) {
        break;
      }
      done += count;
    }
    return done;
  }

  result<> write(std::uint64_t offset, std::string_view bytes) override {
    return write_all(offset, bytes, 0);
  }

  result<> write_and_sync(std::uint64_t offset, std::string_view bytes) override {
    return write_all(offset, bytes, RWF_DSYNC);
  }

  result<> sync() override {
    if (::fdatasync(descriptor_.get()) != 0) {
      return system_failure("sync", path_);
    }
    return {};
  }

  result<> allocate(std::uint64_t size) override {
    int failure = EINTR;
    while (failure == EINTR) {
      failure = ::posix_fallocate(descriptor_.get(), 0, static_cast<off_t>(size));
    }
    if (failure != 0) {
      return system_failure("allocate", path_, failure);
    }
    return {};
  }

  result<std::uint64_t> size() override {
    struct stat status {};
    if (::fstat(descriptor_.get(), &status) != 0) {
      return system_failure("measure", path_);
    }
    return status.st_size;
  }

private:
  result<> write_all(std::uint64_t offset, std::string_view bytes, int flags) {
    while (!bytes.empty()) {
      const iovec part{const_cast<char*>(bytes.data()), bytes.size()};
      const auto count = TEMP_FAILURE_RETRY(
          ::pwritev2(descriptor_.get(), &part, 1, static_cast<off_t>(offset), flags));
      if (count <= 0) {
        return system_failure("write", path_, count == 0 ? EIO : errno);
      }
      bytes.remove_prefix(count);
      offset += count;
    }
    return {};
  }

  descriptor descriptor_;
  std::string path_;
};

error_code code_of(int number) {
  if (number == ENOSPC || number == EDQUOT) {
    return error_code::no_space;
  }
  return error_code::io_failed;
}

}  // namespace

descriptor::~descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

tl::unexpected<error> system_failure(std::string_view verb, const std::string& path, int number) {
  return fail(code_of(number),
              fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(number)));
}

result<std::unique_ptr<file>> open_posix_file(const std::string& path, open_mode mode) {
  const int access = mode == open_mode::read ? O_RDONLY : O_RDWR | O_CREAT;
  descriptor opened{::open(path.c_str(), access | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!opened && errno == ENOENT && mode == open_mode::read) {
    return fail(error_code::absent, "there is no file " + path);
  }
  if (!opened) {
    return system_failure("open", path);
  }
  // Both only add speed, so a file system may refuse them.
  if (mode == open_mode::direct) {
    ::fcntl(opened.get(), F_SETFL, O_DIRECT);
  } else if (mode == open_mode::read) {
    ::posix_fadvise(opened.get(), 0, 0, POSIX_FADV_RANDOM);
  }
  return std::make_unique<posix_file>(std::move(opened), path);
}

result<> sync_posix_folder(const std::string& path) {
  const descriptor folder{::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder || ::fsync(folder.get()) != 0) {
    return system_failure("sync the folder", path);
  }
  return {};
}

result<> make_posix_folder(const std::filesystem::path& path) {
  const auto parent = path.has_parent_path() ? path.parent_path() : ".";
  if (::access(parent.c_str(), F_OK) != 0 && errno == ENOENT && parent != path) {
    if (auto made = make_posix_folder(parent); !made) {
      return made;
    }
  }
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return system_failure("create the folder", path);
  }
  return sync_posix_folder(parent);
}

}  // namespace quipu
