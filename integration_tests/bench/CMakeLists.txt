add_executable(takt-bench main.cpp bench.cpp gpu_benchmarks.cpp)
takt_configure(takt-bench)
target_link_libraries(takt-bench PRIVATE takt::loader takt::rig takt::swc)
