quipu_library(quipu_flow_actor FOLDERS .
  USES quipu_library_host quipu_flow_half quipu_store_half quipu_queue_half)
# The schema here imports the protocol's.
add_dependencies(quipu_flow_actor quipu_flow_half)
