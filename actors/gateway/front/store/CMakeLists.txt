quipu_library(quipu_store_front FOLDERS . USES quipu_front quipu_store_half)
