takt_library(model SOURCES table.cpp PUBLIC takt::core)
