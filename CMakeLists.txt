cmake_minimum_required(VERSION 3.25)
project(quipu VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(absl REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(CapnProto REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# What every target compiles with. One set of flags lets them all share a precompiled header.
add_library(quipu_base INTERFACE)
target_include_directories(quipu_base INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(quipu_base SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
# GCC 12 raises these wrongly when it inlines moves of strings and small vectors.
target_compile_options(quipu_base INTERFACE -Wall -Wextra -Wno-missing-field-initializers
  $<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds -Wno-maybe-uninitialized -Wno-stringop-overread>)
target_compile_definitions(quipu_base INTERFACE QUIPU_VERSION="${PROJECT_VERSION}")
target_link_libraries(quipu_base INTERFACE
  absl::flat_hash_map absl::strings absl::time Boost::json Boost::url CapnProto::capnp
  PkgConfig::xxhash spdlog::spdlog Threads::Threads)

set(CAPNPC_SRC_PREFIX ${PROJECT_SOURCE_DIR})
set(CAPNPC_OUTPUT_DIR ${PROJECT_BINARY_DIR}/generated)
set(CAPNPC_IMPORT_DIRS ${PROJECT_SOURCE_DIR})
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})

# What is built on the log. Each has a folder of its name wherever it has a part.
set(quipu_libraries store queue flow relay)

# quipu_library(NAME [FOLDERS dir...] [FILES file...] [USES target...])
# A static library of the named files, and of every source file and schema directly in the named
# folders.
function(quipu_library name)
  cmake_parse_arguments(arg "" "" "FOLDERS;FILES;USES" ${ARGN})
  foreach(folder IN LISTS arg_FOLDERS)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp)
    file(GLOB schemas CONFIGURE_DEPENDS ${folder}/*.capnp)
    if(schemas)
      capnp_generate_cpp(generated headers ${schemas})
      # Generated code stays out of the unit that the linter checks.
      set_source_files_properties(${generated} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      list(APPEND found ${generated})
    endif()
    list(APPEND sources ${found})
  endforeach()
  add_library(${name} STATIC ${sources} ${arg_FILES})
  target_link_libraries(${name} PUBLIC quipu_base ${arg_USES})
  if(NOT name STREQUAL quipu_messages)
    target_precompile_headers(${name} REUSE_FROM quipu_messages)
  endif()
endfunction()

add_subdirectory(messages)
add_subdirectory(storage)
add_subdirectory(actors)
add_subdirectory(clients)
add_subdirectory(cluster)
enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
