quipu_library(quipu_relay_actor FOLDERS . USES quipu_library_host quipu_relay_half)
