takt_library(executive
  SOURCES boundary.cpp channel.cpp dispatcher.cpp injection.cpp port_memory.cpp real_time.cpp
          step.cpp task.cpp virtual_time.cpp
  PUBLIC takt::api)
