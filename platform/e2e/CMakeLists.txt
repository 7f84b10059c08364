find_package(LibLZMA REQUIRED)

takt_library(e2e SOURCES crc.cpp endpoints.cpp payload.cpp profiles.cpp
  PUBLIC takt::core PRIVATE LibLZMA::LibLZMA)
