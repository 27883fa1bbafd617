quipu_library(quipu_flow_actor FOLDERS . USES quipu_library_host quipu_flow_half)
