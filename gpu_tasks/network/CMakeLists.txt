add_library(takt_network INTERFACE)
add_library(takt::network ALIAS takt_network)
