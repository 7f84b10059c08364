#include "integration_tests/bench/bench.hpp"

namespace takt::bench {

std::vector<Benchmark> gpu_benchmarks() { return {}; }

}  // namespace takt::bench
