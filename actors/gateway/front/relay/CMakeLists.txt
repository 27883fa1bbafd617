quipu_library(quipu_relay_front FOLDERS . USES quipu_front quipu_relay_half)
