quipu_library(quipu_queue_actor FOLDERS . USES quipu_library_host quipu_queue_half)
