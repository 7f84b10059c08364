add_library(takt_corridor INTERFACE)
add_library(takt::corridor ALIAS takt_corridor)
