quipu_test(host_tests USES quipu_host quipu_cluster)
