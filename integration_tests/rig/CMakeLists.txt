add_library(takt_rig INTERFACE)
add_library(takt::rig ALIAS takt_rig)
