add_library(takt_lanes INTERFACE)
add_library(takt::lanes ALIAS takt_lanes)
