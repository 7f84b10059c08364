find_package(nlohmann_json REQUIRED)

takt_library(fault_memory SOURCES fault_file.cpp fault_memory.cpp
  PUBLIC takt::core PRIVATE takt::e2e nlohmann_json::nlohmann_json)
takt_test(fault_memory LOGIC SOURCES fault_memory_test.cpp LIBRARIES takt::fault_memory)
