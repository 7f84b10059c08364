takt_library(doctor SOURCES findings.cpp host_facts.cpp
  PUBLIC takt::lanes PRIVATE takt::iceoryx ${CMAKE_DL_LIBS})
