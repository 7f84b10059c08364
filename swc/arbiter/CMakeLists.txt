takt_library(arbiter SOURCES arbiter.cpp follower.cpp modes.cpp PUBLIC takt::messages)
takt_test(arbiter LOGIC SOURCES arbiter_test.cpp LIBRARIES takt::arbiter)
