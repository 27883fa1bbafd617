quipu_library(quipu_queue_cli FOLDERS . USES quipu_cli quipu_queue_client)
