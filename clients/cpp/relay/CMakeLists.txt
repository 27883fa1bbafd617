# Multi-color append is part of the client's own `append`.
target_link_libraries(quipu_client PUBLIC quipu_relay_half)
add_library(quipu_relay_client ALIAS quipu_client)
