add_library(takt_analysis INTERFACE)
add_library(takt::analysis ALIAS takt_analysis)
