find_library(leveldb_library leveldb REQUIRED)
quipu_library(quipu_storage FOLDERS . USES quipu_messages ${leveldb_library})
