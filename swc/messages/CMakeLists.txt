takt_library(messages SOURCES path.cpp PUBLIC takt::api)
