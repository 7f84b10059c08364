find_package(iceoryx_posh 2.0 REQUIRED)

takt_library(iceoryx SOURCES preflight.cpp shared_memory.cpp
  PUBLIC takt::core PRIVATE iceoryx_posh::iceoryx_posh iceoryx_posh::iceoryx_posh_roudi)
takt_test(iceoryx SOURCES shared_memory_test.cpp LIBRARIES takt::iceoryx)
