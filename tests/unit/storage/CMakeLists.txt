quipu_test(storage_tests USES quipu_keeper quipu_fakes)
