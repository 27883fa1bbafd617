# CAF 0.17 has no CMake package file.
find_library(caf_core_library caf_core REQUIRED)
find_library(caf_io_library caf_io REQUIRED)

quipu_library(quipu_host FOLDERS . USES quipu_actors ${caf_io_library} ${caf_core_library})

# Nearly all of the compile time is CAF's and Asio's headers, so they are read once. The linter's
# build, which has no precompiled header either, needs a command for each file.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set_target_properties(quipu_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
