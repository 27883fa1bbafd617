#include "storage/twin_file.hpp"

#include <boost/endian/arithmetic.hpp>
#include <fmt/format.h>

#include "messages/limits.hpp"
#include "storage/checksum.hpp"

namespace quipu {
namespace {

constexpr std::array<char, 8> twin_magic{'Q', 'U', 'I', 'P', 'U', 'T', 'W', 'N'};
constexpr std::uint32_t twin_format = 1;
constexpr std::uint64_t least_capacity = 64_KiB;

/// Every format starts like this, so that a newer one can be told from damage.
struct twin_header {
  /// Of the rest of the header and the value.
  boost::endian::little_uint64_t checksum;
  std::array<char, 8> magic;
  boost::endian::little_uint32_t format;
  boost::endian::little_uint32_t size;
  boost::endian::little_uint64_t serial;
};

std::uint64_t checksum_of(std::string_view image) {
  return checksum(image.substr(sizeof(twin_header::checksum)), 0);
}

std::string image_of(std::string_view value, std::uint64_t serial) {
  twin_header header{0, twin_magic, twin_format, static_cast<std::uint32_t>(value.size()), serial};
  std::string image{bytes_of(header)};
  image += value;
  header.checksum = checksum_of(image);
  return image.replace(0, sizeof header, bytes_of(header));
}

struct good_copy {
  std::uint64_t serial = 0;
  std::uint64_t capacity = 0;
  std::string image;
};

result<good_copy> parse_copy(std::string bytes, const std::string& path) {
  twin_header header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  const std::size_t size = sizeof header + header.size;
  if (header.magic != twin_magic || size > bytes.size() ||
      header.checksum != checksum_of(std::string_view{bytes}.substr(0, size))) {
    return fail(error_code::damaged, path + " does not match its checksum");
  }
  if (header.format > twin_format) {
    return fail(
        error_code::invalid,
        fmt::format("{} has format {}, which is newer than this version's {}; upgrade quipu", path,
                    header.format.value(), twin_format));
  }
  return good_copy{header.serial, bytes.size(), bytes.substr(0, size)};
}

/// Syncs it too: the process that wrote it may have died first.
result<good_copy> read_copy(file_system& files, const std::string& path) {
  return files.open(path, open_mode::read).and_then([&](std::unique_ptr<file> copy) {
    std::string bytes;
    return copy->sync()
        .and_then([&] { return copy->size(); })
        .and_then([&](std::uint64_t size) {
          bytes.resize(size);
          return copy->read(0, bytes);
        })
        .and_then([&](std::size_t /*count*/) { return parse_copy(std::move(bytes), path); });
  });
}

bool failed_with(const result<good_copy>& copy, error_code code) {
  return !copy && copy.error().code == code;
}

/// A copy gets its name only once it is whole, so one that exists was good at some time.
result<std::optional<buffer>> explain_no_copy(const error& first, const error& second) {
  if (first.code == error_code::absent && second.code == error_code::absent) {
    return std::nullopt;
  }
  const bool unread = first.code == error_code::io_failed || second.code == error_code::io_failed;
  return fail(unread ? error_code::io_failed : error_code::damaged,
              first.message + ", and " + second.message);
}

}  // namespace

twin_file::twin_file(file_system& files, std::string name)
    : files_{&files}, name_{std::move(name)} {}

result<std::optional<buffer>> twin_file::load() {
  if (auto synced = files_->sync_folder(""); !synced) {
    return fail(synced.error());
  }
  const std::array copies{read_copy(*files_, path_of(0)), read_copy(*files_, path_of(1))};
  for (std::size_t copy = 0; copy < copies.size(); ++copy) {
    if (failed_with(copies[copy], error_code::invalid)) {
      return fail(copies[copy].error());
    }
    capacity_[copy] = copies[copy] ? copies[copy]->capacity : 0;
  }
  if (!copies[0] && !copies[1]) {
    auto nothing = explain_no_copy(copies[0].error(), copies[1].error());
    loaded_ = nothing || nothing.error().code == error_code::damaged;
    return nothing;
  }
  weaker_ = !copies[1] || (copies[0] && copies[0]->serial > copies[1]->serial) ? 1 : 0;
  const good_copy& newest = *copies[1 - weaker_];
  if (!copies[weaker_] || copies[weaker_]->serial != newest.serial) {
    // If this fails, the next save starts with the same copy.
    std::ignore = store(weaker_, newest.image);
  }
  loaded_ = true;
  serial_ = newest.serial;
  return buffer::copy_of(std::string_view{newest.image}.substr(sizeof(twin_header)));
}

result<> twin_file::save(std::string_view value) {
  if (!loaded_) {
    if (const auto before = load(); !loaded_) {
      return fail(before.error());
    }
  }
  const std::string image = image_of(value, ++serial_);
  return store(weaker_, image).and_then([&] {
    weaker_ = 1 - weaker_;
    return store(weaker_, image);
  });
}

std::string twin_file::path_of(std::size_t copy) const {
  return fmt::format("{}.{}", name_, copy);
}

result<> twin_file::store(std::size_t copy, std::string_view image) {
  if (capacity_[copy] == 0) {
    return create(copy, image);
  }
  return files_->open(path_of(copy), open_mode::write).and_then([&](std::unique_ptr<file> stored) {
    // Growing comes early, so that it can wait for a disk that is full.
    if (2 * image.size() > capacity_[copy] && stored->allocate(4 * image.size())) {
      capacity_[copy] = 4 * image.size();
    }
    return stored->write_and_sync(0, image);
  });
}

result<> twin_file::create(std::size_t copy, std::string_view image) {
  // A bad copy lends its space, which may be all that there is.
  const bool exists = files_->open(path_of(copy), open_mode::read).has_value();
  const std::string path = exists ? path_of(copy) : name_ + ".new";
  const std::uint64_t capacity = std::max<std::uint64_t>(least_capacity, 2 * image.size());
  return files_->open(path, open_mode::write)
      .and_then([&](std::unique_ptr<file> created) {
        const auto allocated = created->allocate(capacity);
        return (exists ? result<>{} : allocated)
            .and_then([&] { return created->write(0, image); })
            .and_then([&] { return created->sync(); });
      })
      .and_then([&] { return exists ? result<>{} : files_->rename(path, path_of(copy)); })
      .and_then([&] { return files_->sync_folder(""); })
      .map([&] { capacity_[copy] = exists ? image.size() : capacity; });
}

}  // namespace quipu
