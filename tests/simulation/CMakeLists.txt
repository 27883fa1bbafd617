quipu_library(quipu_simulation FOLDERS world checks swarm USES quipu_cluster quipu_fakes)
quipu_test(simulation_test USES quipu_simulation)

add_executable(quipu_simulate simulate/main.cpp)
target_link_libraries(quipu_simulate PRIVATE quipu_simulation)
add_dependencies(tests quipu_simulate)
