find_package(yaml-cpp REQUIRED)

takt_library(yaml SOURCES document.cpp value.cpp PUBLIC takt::core PRIVATE yaml-cpp)
