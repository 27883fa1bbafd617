quipu_test(queue_simulation_test USES quipu_simulation)
target_sources(queue_simulation_test PRIVATE ../story.cpp)
