quipu_library(quipu_node FILES node.cpp process.cpp
  USES quipu_cluster quipu_front quipu_host quipu_storage)

find_package(mimalloc REQUIRED)
add_executable(quipu main.cpp)
target_link_libraries(quipu PRIVATE mimalloc quipu_node quipu_cli)
