quipu_test(flow_test USES quipu_flow_actor)
