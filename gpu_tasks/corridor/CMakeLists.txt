find_package(hwy REQUIRED)

takt_library(corridor SOURCES cloud.cpp CUDA cloud.cu PUBLIC takt::core PRIVATE hwy::hwy)
set_source_files_properties(cloud.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS -fno-math-errno)
takt_test(corridor LOGIC SOURCES corridor_test.cpp LIBRARIES takt::corridor takt::lanes hwy::hwy)
takt_benchmark(corridor SOURCES corridor_benchmark.cpp
               LIBRARIES takt::corridor benchmark::benchmark_main)
