find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)

takt_library(core
  SOURCES error.cpp fields.cpp names.cpp text_file.cpp units.cpp
  PUBLIC tl::expected fmt::fmt Threads::Threads)
