quipu_library(quipu_fakes FOLDERS . USES quipu_storage)
