file(GLOB schemas CONFIGURE_DEPENDS *.capnp)
set(CAPNPC_SRC_PREFIX ${PROJECT_SOURCE_DIR})
set(CAPNPC_OUTPUT_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
capnp_generate_cpp(schema_sources schema_headers ${schemas})

# Generated code stays out of the unit that the linter checks.
set_source_files_properties(${schema_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
quipu_library(quipu_messages FOLDERS . FILES ${schema_sources})
target_precompile_headers(quipu_messages PRIVATE
  <algorithm> <chrono> <deque> <functional> <map> <memory> <optional> <set> <span> <string>
  <variant> <vector> <absl/container/flat_hash_map.h> <boost/json/object.hpp> <capnp/message.h>
  <capnp/generated-header-support.h> <fmt/format.h> <tl/expected.hpp>)
