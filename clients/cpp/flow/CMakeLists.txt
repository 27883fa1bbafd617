find_package(Boost 1.81 REQUIRED COMPONENTS context)
quipu_library(quipu_flow_client FOLDERS . USES quipu_client quipu_flow_half)
target_link_libraries(quipu_flow_client PRIVATE Boost::context)
