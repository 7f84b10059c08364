takt_library(lanes SOURCES gpu.cpp CUDA completion.cu cuda_gpu.cpp cuda_lane.cpp PUBLIC takt::api)
takt_test(lanes SOURCES lanes_test.cpp CUDA cuda_lane_test.cpp LIBRARIES takt::lanes)
