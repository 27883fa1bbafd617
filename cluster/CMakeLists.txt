quipu_library(quipu_cluster FOLDERS . USES quipu_log quipu_disk quipu_keeper)

add_subdirectory(node)
