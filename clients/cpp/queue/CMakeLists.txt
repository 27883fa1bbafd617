quipu_library(quipu_queue_client FOLDERS . USES quipu_client quipu_queue_half)
