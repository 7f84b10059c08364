add_library(takt_loader INTERFACE)
add_library(takt::loader ALIAS takt_loader)
