takt_library(learner SOURCES learner.cpp replay.cpp trainer.cpp PUBLIC takt::network takt::messages)
takt_test(learner LOGIC SOURCES learner_test.cpp LIBRARIES takt::learner takt::lanes)
