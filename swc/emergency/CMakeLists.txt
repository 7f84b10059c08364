takt_library(emergency
  SOURCES emergency.cpp lidar_check.cpp sweep.cpp target.cpp
  PUBLIC takt::corridor takt::messages)
takt_test(emergency LOGIC SOURCES emergency_test.cpp LIBRARIES takt::emergency takt::lanes)
