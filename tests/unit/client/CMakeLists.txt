quipu_test(client_tests USES quipu_cli)

add_subdirectory(live)
