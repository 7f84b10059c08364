add_library(takt_api INTERFACE)
add_library(takt::api ALIAS takt_api)
