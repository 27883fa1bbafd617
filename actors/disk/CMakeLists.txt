quipu_library(quipu_disk FOLDERS . USES quipu_actors quipu_storage)
