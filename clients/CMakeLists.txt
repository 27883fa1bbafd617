quipu_library(quipu_client FOLDERS cpp USES quipu_messages)
quipu_library(quipu_cli FOLDERS cli USES quipu_client tomlplusplus)
