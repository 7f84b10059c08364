add_subdirectory(fault_memory)

takt_library(runtime
  SOURCES binding.cpp data_types.cpp ecu.cpp event_log.cpp gateway.cpp live_ecu.cpp parameters.cpp
          report.cpp wiring.cpp
  PUBLIC takt::dds takt::executive takt::lanes takt::model PRIVATE takt::iceoryx)
takt_test(assembly LOGIC SOURCES ecu_test.cpp example_test.cpp LIBRARIES takt::loader takt::runtime)
