#pragma once

#include <cerrno>
#include <filesystem>
#include <memory>

#include "storage/file_system.hpp"

namespace quipu {

/// Owns a file descriptor.
class descriptor {
public:
  explicit descriptor(int number) : number_{number} {}
  descriptor(descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  descriptor& operator=(descriptor&&) = delete;
  ~descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

private:
  int number_;
};

/// Reads "cannot `verb` `path`: reason", with the code that the system's error stands for.
tl::unexpected<error> system_failure(std::string_view verb, const std::string& path,
                                     int number = errno);

result<std::unique_ptr<file>> open_posix_file(const std::string& path, open_mode mode);
result<> sync_posix_folder(const std::string& path);
/// Creates the folder and any missing parents, for their owner alone, and syncs their names.
result<> make_posix_folder(const std::filesystem::path& path);

}  // namespace quipu
