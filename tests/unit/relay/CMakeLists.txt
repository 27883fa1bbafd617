quipu_test(relay_tests USES quipu_relay_actor)
