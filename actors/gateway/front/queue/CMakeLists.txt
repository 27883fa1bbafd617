quipu_library(quipu_queue_front FOLDERS . USES quipu_front quipu_queue_half)
