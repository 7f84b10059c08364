add_library(takt_runtime INTERFACE)
add_library(takt::runtime ALIAS takt_runtime)
