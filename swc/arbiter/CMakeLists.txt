add_library(takt_arbiter INTERFACE)
add_library(takt::arbiter ALIAS takt_arbiter)
