takt_library(control SOURCES control.cpp estimator.cpp reference.cpp PUBLIC takt::messages takt::mpc)
takt_test(control LOGIC SOURCES control_test.cpp LIBRARIES takt::control takt::lanes)
