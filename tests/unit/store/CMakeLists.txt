quipu_test(store_tests USES quipu_store_half)
add_subdirectory(live)
