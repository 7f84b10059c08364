takt_test(driving
  SOURCES braking_test.cpp faults_test.cpp guardian_test.cpp laps_test.cpp stopping_test.cpp
  LIBRARIES takt::loader takt::rig takt::swc)
