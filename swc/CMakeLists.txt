takt_library(swc SOURCES reference.cpp
  PUBLIC takt::api PRIVATE takt::arbiter takt::control takt::emergency takt::learner)
