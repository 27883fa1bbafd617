#pragma once

#include <cstdlib>
#include <filesystem>

#include <doctest/doctest.h>

#include "storage/journal.hpp"
#include "storage/leveldb_tables.hpp"
#include "storage/posix_file_system.hpp"
#include "tests/fakes/memory_file_system.hpp"
#include "tests/fakes/memory_tables.hpp"

namespace quipu {

template <class T>
T must(result<T> outcome) {
  if (!outcome) {
    FAIL(outcome.error().message);
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*outcome);
  }
}

template <class T>
bool fails_with(const result<T>& outcome, error_code code) {
  return !outcome && outcome.error().code == code;
}

struct scratch_folder {
  scratch_folder() { REQUIRE(::mkdtemp(path.data()) != nullptr); }
  scratch_folder(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "quipu-storage-XXXXXX";
};

struct real_disk {
  scratch_folder folder;
  std::unique_ptr<file_system> owned_files = must(open_data_folder(folder.path));
  std::unique_ptr<table_store> owned_tables = leveldb_tables(folder.path + "/tables");
  file_system& files = *owned_files;
  table_store& tables = *owned_tables;
};

struct fake_disk {
  memory_file_system files;
  memory_tables tables;
  /// Unused until the journal's options name it.
  memory_file_system archive;
};

inline constexpr std::size_t test_segment_bytes = 64_KiB;

template <class Disk = fake_disk>
struct journal_on : Disk {
  journal_on() { restart(); }

  void restart() {
    log.reset();
    ++options.seed;
    log = must(journal::open(this->files, this->tables, options));
  }

  /// Restarts with an archive that takes whatever is beyond a few segments.
  void use_archive(file_system& device, const std::string& folder = "slow") {
    options.archive = {&device, 4 * options.segment_bytes, folder, "node n1"};
    restart();
  }

  void put(const frame_key& key, std::string_view bytes) { must(try_put(key, bytes)); }
  result<> try_put(const frame_key& key, std::string_view bytes) {
    return log->append(std::vector<frame>{{key, buffer::copy_of(bytes)}});
  }

  std::string get(const frame_key& key) { return std::string{must(log->read(key)).view()}; }
  std::vector<listed_frame> listing() { return must(log->list({}, 1'000'000)); }

  void settle() {
    for (int steps = 0; must(log->maintain()) || must(log->archive()); ++steps) {
      REQUIRE(steps < 10'000);
    }
  }

  /// Flips a bit wherever the text is stored.
  void damage(std::string_view text) {
    for (const auto& path : this->files.paths()) {
      const std::string bytes = this->files.contents(path);
      for (auto at = bytes.find(text); at != std::string::npos; at = bytes.find(text, at + 1)) {
        this->files.flip_bit(path, at * 8);
      }
    }
  }

  journal_options options{.segment_bytes = test_segment_bytes,
                          .reserve_bytes = 2 * test_segment_bytes};
  std::shared_ptr<journal> log;
};

inline frame_key key_at(std::uint32_t number, std::uint32_t term = 1, std::uint16_t shard = 0) {
  return {{color_id{0}, term_id{term}, shard_id{shard}}, number};
}

inline frame_key cut_at(std::uint32_t number, std::uint32_t term = 1) {
  return key_at(number, term, raw(metalog_shard));
}

/// Begins with a text that no other `id` gives.
inline std::string filler(std::uint64_t id, std::size_t size) {
  std::string bytes = "<" + std::to_string(id) + ">";
  bytes.resize(size, static_cast<char>('a' + id % 26));
  return bytes;
}

}  // namespace quipu
