#pragma once

#include <map>
#include <mutex>

#include "storage/archive_bond.hpp"
#include "storage/segment.hpp"

namespace quipu {

enum class tier : std::uint8_t { own, archive };

/// Knows which device each segment is read from. Any thread may ask that; the rest is for one
/// thread at a time.
class tiers {
public:
  using sizes = std::map<segment, std::uint64_t>;

  tiers(file_system& own, const journal_options& options)
      : own_{own}, archive_{options.archive.files}, bond_{own, options.archive, options.seed} {}

  tier tier_of(const segment& name) const;
  file_system& files_of(const segment& name) const;

  file_system& own() { return own_; }
  /// Only if there is one.
  file_system& archive() { return *archive_; }
  bool has_archive() const { return archive_ != nullptr; }
  archive_bond& bond() { return bond_; }
  const sizes& archived() const { return archived_; }

  /// The segments of both devices. It does not wait for the archive.
  result<sizes> list();
  /// Unlike `scan_segment`, fails if the file is missing because the whole archive is.
  result<segment_contents> scan(const segment& name);
  /// From now on the segment is read from the archive.
  void note_archived(const segment& name, std::uint64_t size);
  /// Deletes an archived segment that nothing refers to.
  result<> remove_archived(const segment& name);

private:
  file_system& own_;
  file_system* archive_;
  archive_bond bond_;
  /// Held to change `archived_`, and by other threads to read it.
  mutable std::mutex mutex_;
  sizes archived_;
};

}  // namespace quipu
