quipu_library(quipu_simulation FOLDERS world checks swarm FILES story.cpp
              USES quipu_cluster quipu_fakes)
quipu_test(simulation_test USES quipu_simulation)
get_target_property(scenarios simulation_test SOURCES)
list(FILTER scenarios INCLUDE REGEX "_test\\.cpp$")
set_target_properties(simulation_test PROPERTIES SOURCES "${scenarios}")

add_executable(quipu_simulate simulate/main.cpp)
target_link_libraries(quipu_simulate PRIVATE quipu_simulation)
add_dependencies(tests quipu_simulate)

add_executable(quipu_order_study study/main.cpp)
target_link_libraries(quipu_order_study PRIVATE quipu_simulation)
find_package(mimalloc REQUIRED)
add_executable(quipu_tree_bench study/tree_bench.cpp)
target_link_libraries(quipu_tree_bench PRIVATE mimalloc quipu_log)
add_dependencies(tests quipu_order_study quipu_tree_bench)
