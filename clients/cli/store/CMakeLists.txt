quipu_library(quipu_store_cli FOLDERS . USES quipu_cli quipu_store_client)
