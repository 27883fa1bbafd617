quipu_library(quipu_store_actor FOLDERS . USES quipu_library_host quipu_store_half)
