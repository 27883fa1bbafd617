#include "storage/segment.hpp"

#include <array>
#include <charconv>

#include <boost/endian/arithmetic.hpp>
#include <fmt/format.h>

#include "messages/limits.hpp"
#include "storage/checksum.hpp"

namespace quipu {
namespace {

using boost::endian::little_uint16_t;
using boost::endian::little_uint32_t;
using boost::endian::little_uint64_t;

constexpr std::array<char, 8> frame_magic{'\xf7', 'Q', 'U', 'I', 'P', 'U', 'F', 'R'};
constexpr std::uint16_t frame_format = 1;
constexpr std::size_t frame_alignment = 8;
constexpr std::size_t stretch_bytes = 1_MiB;

/// Every format keeps the magic, the format and the header's checksum where they are.
struct stored_header {
  std::array<char, 8> magic;
  little_uint16_t format;
  little_uint16_t shard;
  little_uint32_t color;
  little_uint32_t term;
  little_uint32_t number;
  little_uint32_t size;
  little_uint32_t records;
  little_uint64_t payload_checksum;
  /// Of the fields above.
  little_uint64_t header_checksum;

  frame_key key() const {
    return {{color_id{color.value()}, term_id{term.value()}, shard_id{shard.value()}}, number};
  }
};

constexpr std::size_t header_bytes = sizeof(stored_header);

std::uint64_t salted_checksum(std::string_view bytes, const location& at) {
  return checksum(bytes, at.segment.salt + at.offset);
}

std::uint64_t checksum_of(const stored_header& header, const location& at) {
  return salted_checksum(bytes_of(header).substr(0, header_bytes - sizeof(std::uint64_t)), at);
}

std::span<char> memory_of(stored_header& header) {
  return {reinterpret_cast<char*>(&header), header_bytes};
}

/// Nothing if the bytes are not those that the header describes.
result<std::optional<buffer>> read_payload(file& source, const stored_header& header,
                                           const location& at) {
  buffer payload{header.size};
  return source.read(at.offset + header_bytes, {payload.data(), payload.size()})
      .map([&](std::size_t count) {
        const bool good = count == payload.size() &&
                          salted_checksum(payload.view(), at) == header.payload_checksum;
        return good ? std::optional{payload} : std::nullopt;
      });
}

result<std::optional<buffer>> read_checked(file& source, const located_frame& stored) {
  stored_header header{};
  if (const auto count = source.read(stored.at.offset, memory_of(header)); !count) {
    return fail(count.error());
  }
  if (header.header_checksum != checksum_of(header, stored.at) || header.key() != stored.key) {
    return std::nullopt;
  }
  return read_payload(source, header, stored.at);
}

std::optional<segment> segment_named(const std::string& name) {
  constexpr std::size_t digits = 16;
  segment named;
  if (name.size() > 2 * digits) {
    std::from_chars(name.data(), &name[digits], named.number, 16);
    std::from_chars(&name[digits + 1], &name[2 * digits + 1], named.salt, 16);
  }
  return named.path() == segment_folder + '/' + name ? std::optional{named} : std::nullopt;
}

}  // namespace

std::string segment::path() const {
  return fmt::format("{}/{:016x}-{:016x}.segment", segment_folder, number, salt);
}

result<std::map<segment, std::uint64_t>> list_segments(file_system& files) {
  return files.list(segment_folder).map([](const std::map<std::string, std::uint64_t>& sizes) {
    std::map<segment, std::uint64_t> segments;
    for (const auto& [name, size] : sizes) {
      if (const auto named = segment_named(name)) {
        segments[*named] = size;
      }
    }
    return segments;
  });
}

std::uint64_t total_bytes(const std::map<segment, std::uint64_t>& sizes) {
  std::uint64_t total = 0;
  for (const auto& [name, size] : sizes) {
    total += size;
  }
  return total;
}

result<> remove_from_journal(file_system& files, const std::string& path) {
  return files.remove(path).and_then([&] { return files.sync_folder(segment_folder); });
}

std::uint64_t location::end() const {
  return offset + frame_bytes(size);
}

std::uint64_t frame_bytes(std::size_t payload_bytes) {
  return header_bytes + round_up(payload_bytes, frame_alignment);
}

void encode_frame(const frame& source, const location& at, char* into) {
  char* const payload = into + header_bytes;
  source.bytes.view().copy(payload, at.size);
  std::fill(payload + at.size, into + frame_bytes(at.size), '\0');
  stored_header header{.magic = frame_magic,
                       .format = frame_format,
                       .shard = raw(source.key.lane.shard),
                       .color = raw(source.key.lane.color),
                       .term = raw(source.key.lane.term),
                       .number = source.key.number,
                       .size = at.size,
                       .records = at.records,
                       .payload_checksum = salted_checksum({payload, at.size}, at)};
  header.header_checksum = checksum_of(header, at);
  bytes_of(header).copy(into, header_bytes);
}

result<buffer> read_frame(file_system& files, const located_frame& stored) {
  const std::string path = stored.at.segment.path();
  auto payload = files.open(path, open_mode::read).and_then([&](std::unique_ptr<file> source) {
    return read_checked(*source, stored);
  });
  if (payload && *payload) {
    return std::move(**payload);
  }
  return fail(error_code::damaged,
              fmt::format("the frame at byte {} of {} is damaged: {}", stored.at.offset, path,
                          payload ? "it does not match its checksum" : payload.error().message));
}

result<segment_scanner> segment_scanner::open(file_system& files, const segment& scanned) {
  segment_scanner scanner{scanned};
  const auto size =
      files.open(scanned.path(), open_mode::read).and_then([&](std::unique_ptr<file> opened) {
        scanner.file_ = std::move(opened);
        return scanner.file_->sync().and_then([&] { return scanner.file_->size(); });
      });
  if (!size && size.error().code != error_code::absent) {
    return fail(size.error());
  }
  scanner.size_ = size.value_or(0);
  scanner.stretch_ = buffer{std::min(scanner.size_, stretch_bytes) + header_bytes};
  return scanner;
}

result<std::vector<located_frame>> segment_scanner::next() {
  const std::uint64_t start = offset_;
  const auto count = file_->read(start, {stretch_.data(), stretch_.size()});
  if (!count) {
    return fail(count.error());
  }
  const std::string_view bytes = stretch_.view().substr(0, *count);
  const std::string_view magic{frame_magic.data(), frame_magic.size()};
  std::vector<located_frame> frames;
  for (std::size_t at = 0; (at = bytes.find(magic, offset_ - start)) < stretch_bytes;) {
    offset_ = start + at;
    const auto found = good_frame_in(bytes.substr(at));
    if (!found) {
      offset_ = start;
      return fail(found.error());
    }
    // A torn frame's size is not to be trusted: later groups may lie within it.
    offset_ = *found ? frames.emplace_back(**found).at.end() : offset_ + magic.size();
  }
  offset_ = std::max(offset_, start + stretch_bytes);
  return frames;
}

result<std::optional<located_frame>> segment_scanner::good_frame_in(std::string_view bytes) {
  stored_header header{};
  bytes.copy(memory_of(header).data(), header_bytes);
  const located_frame found{header.key(), {segment_, offset_, header.size, header.records}};
  if (header.header_checksum != checksum_of(header, found.at)) {
    return std::nullopt;
  }
  if (header.format > frame_format) {
    return fail(
        error_code::invalid,
        fmt::format("{} has format {}, which is newer than this version's {}; upgrade quipu",
                    segment_.path(), header.format.value(), frame_format));
  }
  if (found.at.end() > size_) {
    return std::nullopt;
  }
  const auto if_good = [&](bool good) { return good ? std::optional{found} : std::nullopt; };
  if (header_bytes + header.size <= bytes.size()) {
    const auto payload = bytes.substr(header_bytes, header.size);
    return if_good(salted_checksum(payload, found.at) == header.payload_checksum);
  }
  return read_payload(*file_, header, found.at).map([&](const std::optional<buffer>& payload) {
    return if_good(payload.has_value());
  });
}

result<segment_contents> scan_segment(file_system& files, const segment& scanned) {
  auto scanner = segment_scanner::open(files, scanned);
  if (!scanner) {
    return fail(scanner.error());
  }
  segment_contents contents;
  while (!scanner->done()) {
    const auto found = scanner->next();
    if (!found) {
      return fail(found.error());
    }
    contents.frames.insert(contents.frames.end(), found->begin(), found->end());
  }
  if (!contents.frames.empty()) {
    contents.used_bytes = round_up(contents.frames.back().at.end(), block_bytes);
  }
  return contents;
}

}  // namespace quipu
