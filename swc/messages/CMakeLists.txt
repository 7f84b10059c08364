add_library(takt_messages INTERFACE)
add_library(takt::messages ALIAS takt_messages)
target_link_libraries(takt_messages INTERFACE takt::api)
