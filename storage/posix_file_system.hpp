#pragma once

#include <memory>
#include <string>

#include "storage/file_system.hpp"

namespace quipu {

/// Creates the folder, for its owner alone, if there is none. It stays locked against other
/// processes for as long as the result lives.
result<std::unique_ptr<file_system>> open_data_folder(const std::string& path);
/// Neither creates nor locks the folder, and finds it anew for each call: it may be mounted later.
std::unique_ptr<file_system> folder_at(const std::string& path);

}  // namespace quipu
