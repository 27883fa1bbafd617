quipu_library(quipu_keeper FOLDERS . USES quipu_disk)
