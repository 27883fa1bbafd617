quipu_test(live_client_tests USES quipu_cli)
add_dependencies(live_client_tests quipu)
set_tests_properties(live_client_tests PROPERTIES ENVIRONMENT QUIPU_BINARY=$<TARGET_FILE:quipu>)
