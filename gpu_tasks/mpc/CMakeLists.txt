add_library(takt_mpc INTERFACE)
add_library(takt::mpc ALIAS takt_mpc)
target_include_directories(takt_mpc INTERFACE include)
target_link_libraries(takt_mpc INTERFACE takt::core)
