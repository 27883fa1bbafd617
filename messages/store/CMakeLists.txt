add_subdirectory(../json json)
quipu_library(quipu_store_half FOLDERS . USES quipu_json quipu_queue_half)
