find_package(hwy REQUIRED)

takt_library(network
  SOURCES actor_critic.cpp matrix.cpp
  CUDA actor_critic.cu
  PUBLIC takt::core
  PRIVATE hwy::hwy)
set_source_files_properties(matrix.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The loops over single elements are left to the compiler's vectoriser.
target_compile_options(takt_network PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-ftree-vectorize;-fno-math-errno;-fno-trapping-math>")
takt_test(network LOGIC SOURCES network_test.cpp LIBRARIES takt::network takt::lanes hwy::hwy)
takt_benchmark(network SOURCES network_benchmark.cpp
               LIBRARIES takt::network takt::lanes benchmark::benchmark_main)
