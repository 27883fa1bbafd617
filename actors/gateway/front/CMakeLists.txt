quipu_library(quipu_front FOLDERS . USES quipu_actors)
