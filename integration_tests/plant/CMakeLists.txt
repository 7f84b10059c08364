add_library(takt_plant INTERFACE)
add_library(takt::plant ALIAS takt_plant)
