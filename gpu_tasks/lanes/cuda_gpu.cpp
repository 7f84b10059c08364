#include <fmt/core.h>

#include "gpu_tasks/lanes/completion.hpp"
#include "gpu_tasks/lanes/cuda_lane.hpp"
#include "gpu_tasks/lanes/gpu.hpp"

namespace takt::gpu {
namespace {

class CudaGpu final : public Gpu {
 public:
  CudaGpu(std::string name, Range range) : name_(std::move(name)), range_(range) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] Range priority_range() const override { return range_; }

  Result<Stream> create_stream(int cuda_priority) override {
    cudaStream_t stream = nullptr;
    return checked(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, cuda_priority),
                   "create a CUDA stream")
        .map([&] { return streams_.emplace_back(stream, cudaStreamDestroy).get(); });
  }

  TaskLane& create_lane(Stream stream) override { return lanes_.emplace_back(stream); }

  Result<> share(void* memory, std::size_t bytes) override {
    auto registered = checked(cudaHostRegister(memory, bytes, cudaHostRegisterMapped),
                              "make the ports' memory visible to the GPU");
    if (!registered) return registered;
    shared_.emplace_back(memory, cudaHostUnregister);
    void* on_device = nullptr;
    if (cudaHostGetDevicePointer(&on_device, memory, 0) != cudaSuccess || on_device != memory) {
      return fail("this GPU cannot reach host memory at the host's own addresses");
    }
    return {};
  }

 private:
  std::string name_;
  Range range_;
  std::vector<Owned<void>> shared_;
  std::vector<Owned<CUstream_st>> streams_;
  std::deque<CudaLane> lanes_;
};

}  // namespace

Result<std::unique_ptr<Gpu>> open_gpu() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return fail("no NVIDIA driver is installed");
  }
  cudaDeviceProp properties{};
  Gpu::Range range{};
  cudaError_t status = cudaSetDevice(0);
  if (status == cudaSuccess) status = cudaGetDeviceProperties(&properties, 0);
  if (status == cudaSuccess) {
    status = cudaDeviceGetStreamPriorityRange(&range.least, &range.greatest);
  }
  return checked(status, "open the GPU")
      .and_then([&] {
        return checked(load_completion_kernel(),
                       fmt::format("load kernels; rebuild with -DCMAKE_CUDA_ARCHITECTURES={}{}",
                                   properties.major, properties.minor));
      })
      .map([&]() -> std::unique_ptr<Gpu> {
        return std::make_unique<CudaGpu>(properties.name, range);
      });
}

}  // namespace takt::gpu
