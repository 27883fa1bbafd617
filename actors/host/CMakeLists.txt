# CAF 0.17 has no CMake package file.
find_library(caf_core_library caf_core REQUIRED)
find_library(caf_io_library caf_io REQUIRED)

quipu_library(quipu_host FOLDERS . USES quipu_actors ${caf_io_library} ${caf_core_library})
