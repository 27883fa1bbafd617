quipu_library(quipu_flow_half FOLDERS . USES quipu_json quipu_messages)
