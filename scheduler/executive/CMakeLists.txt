add_library(takt_executive INTERFACE)
add_library(takt::executive ALIAS takt_executive)
