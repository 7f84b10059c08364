takt_library(emergency
  SOURCES emergency.cpp lidar_check.cpp sweep.cpp target.cpp
  PUBLIC takt::corridor takt::messages)
