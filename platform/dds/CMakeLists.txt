find_package(CycloneDDS 0.10 REQUIRED)
find_package(pugixml REQUIRED)

takt_library(dds SOURCES participant.cpp wire_type.cpp
  PUBLIC takt::e2e PRIVATE CycloneDDS::ddsc pugixml::pugixml)
takt_test(dds SOURCES participant_test.cpp protection_test.cpp LIBRARIES takt::dds)
