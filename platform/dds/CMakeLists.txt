find_package(CycloneDDS 0.10 REQUIRED)

takt_library(dds SOURCES participant.cpp wire_type.cpp PUBLIC takt::e2e PRIVATE CycloneDDS::ddsc)
takt_test(dds SOURCES participant_test.cpp LIBRARIES takt::dds)
