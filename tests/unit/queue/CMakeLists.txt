quipu_test(queue_tests USES quipu_queue_actor)
add_subdirectory(live)
