quipu_library(quipu_cluster FOLDERS . USES quipu_log quipu_disk quipu_keeper)

foreach(library IN LISTS quipu_libraries)
  target_link_libraries(quipu_cluster PUBLIC quipu_${library}_actor)
endforeach()
add_subdirectory(node)
