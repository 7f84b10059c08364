add_library(takt_mpc INTERFACE)
add_library(takt::mpc ALIAS takt_mpc)
