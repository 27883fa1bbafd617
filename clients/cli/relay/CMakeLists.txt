quipu_library(quipu_relay_cli FOLDERS . USES quipu_cli quipu_relay_client)
