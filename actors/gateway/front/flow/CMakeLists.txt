find_package(OpenSSL REQUIRED)
quipu_library(quipu_flow_front FOLDERS . USES quipu_front quipu_flow_half)
target_link_libraries(quipu_flow_front PRIVATE OpenSSL::SSL OpenSSL::Crypto)
