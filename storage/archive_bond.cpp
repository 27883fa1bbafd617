#include "storage/archive_bond.hpp"

#include <map>

#include <fmt/format.h>

#include "storage/segment.hpp"

namespace quipu {
namespace {

/// The digits are the format's version.
constexpr std::string_view link_prefix = "archive-1-";
constexpr std::string_view label_prefix = "owner-1-";

constexpr std::string_view claiming_stage = "claiming";
constexpr std::string_view empty_stage = "empty";
constexpr std::string_view holding_stage = "holding";

using file_sizes = std::map<std::string, std::uint64_t>;

std::optional<std::string> name_starting(const file_sizes& names, std::string_view prefix) {
  const auto found = names.lower_bound(std::string{prefix});
  return found != names.end() && found->first.starts_with(prefix) ? std::optional{found->first}
                                                                  : std::nullopt;
}

/// Empty if the file cannot be read.
std::string first_line(file_system& files, const std::string& path) {
  std::string text(block_bytes, '\0');
  const auto count = files.open(path, open_mode::read).and_then([&](std::unique_ptr<file> note) {
    return note->read(0, text);
  });
  return text.substr(0, std::min(count.value_or(0), text.find('\n')));
}

result<> write_line(file_system& files, const std::string& path, const std::string& text) {
  return files.open(path, open_mode::write)
      .and_then([&](std::unique_ptr<file> note) {
        return note->write(0, text + '\n').and_then([&] { return note->sync(); });
      })
      .and_then([&] { return files.sync_folder(""); });
}

}  // namespace

std::string archive_bond::link::name() const {
  return fmt::format("{}{}.{}", link_prefix, id, stage);
}

std::string archive_bond::link::label() const {
  return fmt::format("{}{}", label_prefix, id);
}

result<bool> archive_bond::open() {
  if (const auto loaded = load_link(); !loaded) {
    return fail(loaded.error());
  }
  if (!link_ || link_->stage != holding_stage) {
    return archive_.files != nullptr && attach().has_value();
  }
  if (archive_.files == nullptr) {
    return fail(error_code::invalid,
                fmt::format("this node has segments in the archive {}, but no archive_dir; set it "
                            "again, or move the files in that folder's journal/ to the data "
                            "folder's and delete {} there",
                            link_->folder, link_->name()));
  }
  return attach().map([] { return true; });
}

result<> archive_bond::attach() {
  auto found =
      attached_ ? check() : load_link().and_then([&] { return find_or_claim(); }).and_then([&] {
        return archive_.files->make_folder(segment_folder);
      });
  attached_ = found.has_value();
  return found;
}

result<> archive_bond::check() const {
  const auto names = archive_.files->list("");
  if (names && link_ && names->contains(link_->label())) {
    return {};
  }
  std::string cause = names ? "it is empty, or not mounted" : names.error().message;
  if (const auto label = name_starting(names.value_or(file_sizes{}), label_prefix)) {
    cause = explain_stranger(*label);
  }
  return fail(error_code::io_failed, fmt::format("this node's archive is not at {}: {}; {}",
                                                 archive_.folder, cause, way_to_give_up()));
}

result<> archive_bond::set_holding(bool holding) {
  return advance_to(holding ? holding_stage : empty_stage);
}

result<> archive_bond::load_link() {
  const auto names = own_.list("");
  if (!names) {
    return fail(names.error());
  }
  if (const auto label = name_starting(*names, label_prefix)) {
    return fail(error_code::invalid,
                fmt::format("the data folder is the archive of {}; give each its own folder",
                            first_line(own_, *label)));
  }
  link_.reset();
  const auto name = name_starting(*names, link_prefix);
  if (!name) {
    return {};
  }
  const std::size_t dot = name->find('.');
  link_ = {name->substr(link_prefix.size(), dot - link_prefix.size()), name->substr(dot + 1),
           first_line(own_, *name)};
  // The process that named it may have died first.
  return own_.sync_folder("");
}

result<> archive_bond::find_or_claim() {
  const bool same_folder = link_ && link_->folder == archive_.folder;
  if (link_ && link_->stage != claiming_stage) {
    auto found = check();
    if (found && !same_folder) {
      link_->folder = archive_.folder;
      std::ignore = write_line(own_, link_->name(), link_->folder);
    }
    // To claim the same path again could be to write under a mount point.
    if (found || same_folder || link_->stage == holding_stage) {
      return found;
    }
  }
  return (same_folder ? result<>{} : link_afresh()).and_then([&] { return claim(); });
}

result<> archive_bond::link_afresh() {
  const auto unlink = [&] {
    return own_.remove(link_->name()).and_then([&] { return own_.sync_folder(""); });
  };
  return (link_ ? unlink() : result<>{}).and_then([&] {
    link_ = {fmt::format("{:016x}", ids_()), std::string{claiming_stage}, archive_.folder};
    return write_line(own_, link_->name(), link_->folder);
  });
}

// Of two nodes that claim one folder at once, at least one sees the other's label the second time.
result<> archive_bond::claim() {
  file_system& archive = *archive_.files;
  return archive.make_folder("")
      .and_then([&] { return check_vacant(); })
      .and_then([&] { return write_line(archive, link_->label(), archive_.owner); })
      .and_then([&] { return archive.make_folder(segment_folder); })
      .and_then([&] { return archive.list(segment_folder); })
      .and_then([&](const file_sizes& segments) -> result<> {
        if (segments.empty()) {
          return check_vacant();
        }
        return fail(error_code::refused,
                    fmt::format("{} has segments that are not this data folder's; empty it, or "
                                "set archive_dir to another folder",
                                archive_.folder));
      })
      .or_else([&](const error& /*why*/) { std::ignore = archive.remove(link_->label()); })
      .and_then([&] { return advance_to(empty_stage); });
}

result<> archive_bond::check_vacant() const {
  return archive_.files->list("").and_then([&](file_sizes names) -> result<> {
    names.erase(link_->label());
    if (names.empty()) {
      return {};
    }
    const auto label = name_starting(names, label_prefix);
    const bool was_ours = label && first_line(*archive_.files, *label) == archive_.owner;
    return fail(error_code::refused,
                fmt::format("{} cannot be this node's archive: {}; {}", archive_.folder,
                            label ? explain_stranger(*label) : "it holds " + names.begin()->first,
                            was_ours ? "put that data folder back, or empty the archive once "
                                       "`quipu status` shows full copies"
                                     : "set archive_dir to an empty folder for this node alone"));
  });
}

result<> archive_bond::advance_to(std::string_view stage) {
  if (link_->stage == stage) {
    return {};
  }
  const link next{link_->id, std::string{stage}, link_->folder};
  return own_.rename(link_->name(), next.name())
      .and_then([&] { return own_.sync_folder(""); })
      .map([&] { link_ = next; })
      .or_else([&](const error& /*why*/) { detach(); });
}

std::string archive_bond::explain_stranger(const std::string& label) const {
  const std::string owner = first_line(*archive_.files, label);
  return owner == archive_.owner ? "it is left from an earlier archive or data folder of this node"
                                 : "it belongs to " + owner;
}

std::string archive_bond::way_to_give_up() const {
  if (!link_) {
    return "restart the node";
  }
  return fmt::format(
      "mount it, or set archive_dir to where it is (it was last at {}). If it is lost for good, "
      "delete {} in the data folder and restart: the node then fetches what other nodes have",
      link_->folder, link_->name());
}

}  // namespace quipu
