quipu_test(live_store_tests USES quipu_cli quipu_store_client)
add_dependencies(live_store_tests quipu)
set_tests_properties(live_store_tests PROPERTIES ENVIRONMENT QUIPU_BINARY=$<TARGET_FILE:quipu>)
