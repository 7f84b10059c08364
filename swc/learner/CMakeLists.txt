add_library(takt_learner INTERFACE)
add_library(takt::learner ALIAS takt_learner)
