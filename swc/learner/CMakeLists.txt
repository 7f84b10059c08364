takt_library(learner SOURCES learner.cpp replay.cpp trainer.cpp PUBLIC takt::network takt::messages)
