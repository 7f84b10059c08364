takt_library(guardian SOURCES guardian.cpp PUBLIC takt::core)
takt_test(guardian LOGIC SOURCES guardian_test.cpp LIBRARIES takt::guardian takt::api)
