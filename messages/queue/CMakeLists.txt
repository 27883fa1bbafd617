quipu_library(quipu_queue_half FOLDERS . USES quipu_messages)
