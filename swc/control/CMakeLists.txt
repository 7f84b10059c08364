takt_library(control SOURCES control.cpp reference.cpp PUBLIC takt::messages takt::mpc)
