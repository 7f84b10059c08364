takt_library(analysis
  SOURCES analysis.cpp chains.cpp core_schedule.cpp explain.cpp response_bound.cpp responses.cpp
          workload.cpp
  PUBLIC takt::model)
