add_library(takt_api INTERFACE)
add_library(takt::api ALIAS takt_api)
target_include_directories(takt_api INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(takt_api INTERFACE takt::core)
