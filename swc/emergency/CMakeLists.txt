add_library(takt_emergency INTERFACE)
add_library(takt::emergency ALIAS takt_emergency)
