quipu_library(quipu_store_client FOLDERS . USES quipu_client quipu_store_half)
