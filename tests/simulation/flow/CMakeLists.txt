quipu_test(flow_simulation_test USES quipu_simulation quipu_flow_client quipu_store_half quipu_queue_half)
target_sources(flow_simulation_test PRIVATE ../story.cpp)
