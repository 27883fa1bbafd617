quipu_library(quipu_flow_cli FOLDERS . USES quipu_cli quipu_flow_client)
