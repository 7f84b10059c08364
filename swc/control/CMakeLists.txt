add_library(takt_control INTERFACE)
add_library(takt::control ALIAS takt_control)
