takt_library(arbiter SOURCES arbiter.cpp follower.cpp modes.cpp PUBLIC takt::messages)
