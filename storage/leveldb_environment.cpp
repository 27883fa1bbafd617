#include "storage/leveldb_environment.hpp"

#include "storage/posix_file.hpp"

namespace quipu {
namespace {

using leveldb::Status;

class unmapped_file final : public leveldb::RandomAccessFile {
public:
  explicit unmapped_file(std::unique_ptr<file> opened) : file_{std::move(opened)} {}

  Status Read(std::uint64_t offset, std::size_t size, leveldb::Slice* bytes,
              char* scratch) const override {
    const auto count = file_->read(offset, {scratch, size});
    *bytes = {scratch, count.value_or(0)};
    return count ? Status::OK() : Status::IOError(count.error().message);
  }

private:
  std::unique_ptr<file> file_;
};

class environment final : public leveldb::EnvWrapper {
public:
  environment() : EnvWrapper{Default()} {}

  Status NewRandomAccessFile(const std::string& path, leveldb::RandomAccessFile** into) override {
    auto opened = open_posix_file(path, open_mode::read);
    *into = opened ? new unmapped_file{std::move(*opened)} : nullptr;
    if (opened) {
      return Status::OK();
    }
    // LevelDB's own answer is NotFound, which a lookup would pass on as if the row were absent.
    return opened.error().code == error_code::absent ? Status::Corruption(opened.error().message)
                                                     : Status::IOError(opened.error().message);
  }

  Status NewWritableFile(const std::string& path, leveldb::WritableFile** into) override {
    Status created = target()->NewWritableFile(path, into);
    if (!created.ok() || !path.ends_with(".log")) {
      return created;
    }
    const auto synced = sync_posix_folder(std::filesystem::path{path}.parent_path());
    if (!synced) {
      delete std::exchange(*into, nullptr);
      return Status::IOError(synced.error().message);
    }
    return created;
  }

  Status NewLogger(const std::string& /*path*/, leveldb::Logger** into) override {
    *into = nullptr;
    return Status::OK();
  }
};

}  // namespace

leveldb::Env& leveldb_environment() {
  // Never destroyed: LevelDB's compaction thread may outlive `main`.
  static auto* const shared = new environment;
  return *shared;
}

}  // namespace quipu
