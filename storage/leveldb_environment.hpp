#pragma once

#include <leveldb/env.h>

namespace quipu {

/// LevelDB's own environment, except that it maps no file into memory, where it would count as
/// resident; that a new log's name is synced; and that it keeps no diary, which would only grow.
leveldb::Env& leveldb_environment();

}  // namespace quipu
