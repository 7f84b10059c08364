takt_library(rig SOURCES harness.cpp link.cpp link_faults.cpp plant_process.cpp real_drive.cpp virtual_drive.cpp
  PUBLIC takt::plant takt::runtime)
takt_test(link SOURCES link_test.cpp LIBRARIES takt::rig)
