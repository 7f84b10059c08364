takt_library(rig SOURCES harness.cpp plant_process.cpp real_drive.cpp virtual_drive.cpp
  PUBLIC takt::plant takt::runtime)
