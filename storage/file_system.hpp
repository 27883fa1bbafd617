#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "messages/error.hpp"

namespace quipu {

/// The unit of direct writes: their offsets, sizes and addresses are multiples of it.
inline constexpr std::size_t block_bytes = 4096;

/// An open file. Until a change is synced, a power cut may drop, tear or reorder it.
class file {
public:
  virtual ~file() = default;

  /// How many bytes were read: fewer than asked only at the end of the file.
  virtual result<std::size_t> read(std::uint64_t offset, std::span<char> into) = 0;
  virtual result<> write(std::uint64_t offset, std::string_view bytes) = 0;
  virtual result<> sync() = 0;
  /// One call, where the system has one.
  virtual result<> write_and_sync(std::uint64_t offset, std::string_view bytes) {
    return write(offset, bytes).and_then([this] { return sync(); });
  }

  /// Extends the file with zeros to at least `size`, and sets the space aside.
  virtual result<> allocate(std::uint64_t size) = 0;
  virtual result<std::uint64_t> size() = 0;
};

enum class open_mode : std::uint8_t {
  /// Fails with `absent` if there is no such file.
  read,
  /// Also reads, and creates the file if there is none.
  write,
  /// Like `write`, but in whole blocks and past the page cache.
  direct,
};

/// One node's data folder. Paths are relative to it, and "" is the folder itself. Safe to use from
/// several threads. A full disk is reported as `no_space`, and other failures as `io_failed`.
class file_system {
public:
  virtual ~file_system() = default;

  virtual result<std::unique_ptr<file>> open(const std::string& path, open_mode mode) = 0;
  /// The names and sizes of the files that are directly in the folder.
  virtual result<std::map<std::string, std::uint64_t>> list(const std::string& folder) = 0;
  /// Atomic, and within one folder. Replaces any file at `to`.
  virtual result<> rename(const std::string& from, const std::string& to) = 0;
  /// The file need not exist.
  virtual result<> remove(const std::string& path) = 0;
  /// Synced. The folder may exist already.
  virtual result<> make_folder(const std::string& folder) = 0;
  /// Makes the creations, renames and removals in the folder survive a power cut.
  virtual result<> sync_folder(const std::string& folder) = 0;
  virtual result<std::uint64_t> free_bytes() = 0;
};

}  // namespace quipu
