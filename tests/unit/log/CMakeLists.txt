quipu_test(log_tests USES quipu_cluster quipu_fakes rapidcheck)
