takt_library(model SOURCES table.cpp validate.cpp validate_plausibility.cpp validate_safety.cpp
             PUBLIC takt::core)
