quipu_library(quipu_actors FOLDERS . USES quipu_messages PkgConfig::prometheus)
quipu_library(quipu_log FOLDERS engine gateway index sequencer shard USES quipu_actors)

add_subdirectory(disk)
add_subdirectory(keeper)
add_subdirectory(host)
add_subdirectory(gateway/front)
