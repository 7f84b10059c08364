add_library(takt_arxml INTERFACE)
add_library(takt::arxml ALIAS takt_arxml)
