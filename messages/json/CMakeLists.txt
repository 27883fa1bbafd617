quipu_library(quipu_json FOLDERS . USES quipu_messages)
