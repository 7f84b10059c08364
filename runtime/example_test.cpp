#include "config/loader/load.hpp"
#include "platform/core/text_file.hpp"
#include "platform/testing/files.hpp"
#include "runtime/ecu.hpp"
#include "scheduler/executive/virtual_time.hpp"
#include "swc/examples/cruise.hpp"

namespace takt::runtime {

TEST(CruiseExample, SpeedsUpAndBrakesWhenItsInputGoesStale) {
  using namespace std::chrono_literals;
  Diagnostics warnings;
  const auto table =
      loader::load_table({testing::source_path("swc/examples/cruise.yaml")}, {}, warnings);
  const auto ecu =
      Ecu::assemble(table.value(), {component_type<example::Cruise>("Cruise")}, {}).value();
  executive::Inlet& ego = ecu->dispatcher().inlet(ecu->outside()[0].channel);
  *static_cast<example::Ego*>(ego.loan()) = {.speed_mps = 14};
  ego.send(Instant());

  std::vector<float> demands;
  const auto collect = [&] {
    ecu->dispatcher().outlet(ecu->outside()[1].channel).deliver([&](const RawSample& sample) {
      demands.push_back(Sample<example::Drive>(sample)->accel_mps2);
    });
  };
  const executive::Injector none;
  executive::VirtualTime(ecu->dispatcher(), none, {collect}).run_before(Instant(75ms));
  EXPECT_EQ(demands, (std::vector<float>{1, 1, 1, 1, 1, 1, -4}));
}

TEST(CruiseExample, IsWhatTheManualShows) {
  const auto text_of = [](const char* file) {
    return read_text_file(testing::source_path(file)).value();
  };
  const std::string code = text_of("swc/examples/cruise.hpp");
  const std::size_t first = code.find("struct Drive");
  const std::string manual = text_of("docs/components.md");
  EXPECT_TRUE(testing::contains(manual, code.substr(first, code.rfind("};") - first)));
  EXPECT_TRUE(testing::contains(manual, text_of("swc/examples/cruise.yaml")));
}

}  // namespace takt::runtime
