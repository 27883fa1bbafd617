quipu_library(quipu_messages FOLDERS .)
target_precompile_headers(quipu_messages PRIVATE
  <algorithm> <chrono> <deque> <functional> <map> <memory> <optional> <set> <span> <string>
  <variant> <vector> <absl/container/flat_hash_map.h> <boost/json/object.hpp> <capnp/message.h>
  <capnp/generated-header-support.h> <fmt/format.h> <tl/expected.hpp>)

foreach(library IN LISTS quipu_libraries)
  add_subdirectory(${library})
endforeach()
