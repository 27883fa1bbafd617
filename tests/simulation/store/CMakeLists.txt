quipu_test(store_simulation_test USES quipu_simulation quipu_store_half)
target_sources(store_simulation_test PRIVATE ../story.cpp)
