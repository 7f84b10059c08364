takt_library(model SOURCES table.cpp validate.cpp PUBLIC takt::core)
