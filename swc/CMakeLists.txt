add_library(takt_swc INTERFACE)
add_library(takt::swc ALIAS takt_swc)
