quipu_test(live_queue_tests USES quipu_cli quipu_queue_client)
add_dependencies(live_queue_tests quipu)
set_tests_properties(live_queue_tests PROPERTIES ENVIRONMENT QUIPU_BINARY=$<TARGET_FILE:quipu>)
