add_library(takt_messages INTERFACE)
add_library(takt::messages ALIAS takt_messages)
