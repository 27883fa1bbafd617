quipu_library(quipu_relay_half FOLDERS . USES quipu_messages)
