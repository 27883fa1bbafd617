quipu_library(quipu_flow_front FOLDERS . USES quipu_front quipu_flow_half)
