#pragma once

#include <optional>
#include <random>

#include "storage/journal.hpp"

namespace quipu {

/// Ties a data folder to its archive, by a link in the one and a label in the other whose names
/// share a random id. So an archive that is missing never passes for an empty one, nor another's
/// for this one. Only the names decide: the files' text is for messages.
class archive_bond {
public:
  archive_bond(file_system& own, archive_options archive, std::uint64_t seed)
      : own_{own}, archive_{std::move(archive)}, ids_{~seed} {}

  /// Says whether the archive is at hand. Fails if it is not, and may hold segments.
  result<bool> open();
  /// Like `check`, but first claims the archive if that is still to do.
  result<> attach();
  /// Has the next `attach` look at everything again.
  void detach() { attached_ = false; }
  /// Whether the folder that was attached is still there.
  result<> check() const;
  /// Must be true before a segment is named in the archive, and until the last is gone.
  result<> set_holding(bool holding);

private:
  struct link {
    std::string id;
    std::string stage;
    /// Where the archive was last seen.
    std::string folder;

    std::string name() const;
    std::string label() const;
  };

  result<> load_link();
  result<> find_or_claim();
  result<> link_afresh();
  result<> claim();
  result<> check_vacant() const;
  result<> advance_to(std::string_view stage);
  std::string explain_stranger(const std::string& label) const;
  std::string way_to_give_up() const;

  file_system& own_;
  const archive_options archive_;
  std::mt19937_64 ids_;
  std::optional<link> link_;
  /// If so, `link_` is what the disk has.
  bool attached_ = false;
};

}  // namespace quipu
