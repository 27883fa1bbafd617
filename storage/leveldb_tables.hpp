#pragma once

#include <memory>
#include <string>

#include "storage/table.hpp"

namespace quipu {

/// Keeps each table as a LevelDB database in `folder`, which is created with the first of them.
std::unique_ptr<table_store> leveldb_tables(const std::string& folder);

}  // namespace quipu
