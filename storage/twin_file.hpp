#pragma once

#include <array>
#include <optional>
#include <string>

#include "messages/buffer.hpp"
#include "storage/file_system.hpp"

namespace quipu {

/// A small value in two copies that are synced one after the other, so that neither a torn write
/// nor the loss of one copy costs it. After the first save, saving needs no free space unless the
/// value has more than doubled.
class twin_file {
public:
  twin_file(file_system& files, std::string name);

  /// The newest good copy, with which the other is mended. Nothing if no save ever completed.
  /// Fails with `damaged` if both copies are bad, and with `invalid` if their format is newer.
  result<std::optional<buffer>> load();
  /// After a failure, a later `load` may give either this value or the one before.
  result<> save(std::string_view value);

private:
  std::string path_of(std::size_t copy) const;
  result<> store(std::size_t copy, std::string_view image);
  result<> create(std::size_t copy, std::string_view image);

  file_system* files_;
  std::string name_;
  bool loaded_ = false;
  std::uint64_t serial_ = 0;
  /// At most the size of each copy's file, and 0 if it has to be created.
  std::array<std::uint64_t, 2> capacity_{};
  /// The copy to write first: the other one is known to be good, if either is.
  std::size_t weaker_ = 0;
};

}  // namespace quipu
