#include <gtest/gtest.h>

#include "platform/core/text_file.hpp"
#include "platform/testing/program.hpp"

namespace takt::cli {
namespace {

using testing::contains;

class Hil : public ::testing::Test {
 protected:
  /// One second in virtual time, under the shipped ARXML with one edit.
  testing::Program::Ending drive_edited(std::string_view from, std::string_view to) {
    std::string table = read_text_file(testing::source_path("config/ecu/reference.arxml")).value();
    table.replace(table.find(from), from.size(), to);
    return drive("duration: 1s\nego: {speed: 10 m/s}",
                 {"--ecu", folder_.write("ecu.arxml", table)});
  }

  testing::Program::Ending drive(std::string_view scenario, std::vector<std::string> options = {}) {
    options.insert(options.begin(),
                   {"hil", folder_.write("drive.yaml", scenario), "--virtual-time", "--json"});
    return testing::run_takt(options);
  }

 private:
  testing::ScratchFolder folder_;
};

TEST_F(Hil, FollowsAnEditedPeriodDeadlineOrLane) {
  const std::array<const char*, 3> edits[] = {
      {"<PERIOD>0.01<", "<PERIOD>0.02<", R"("period_ns": 20000000,)"},
      {"<PERIOD>0.1<", "<PERIOD>0.05<", R"("deadline_ns": 50000000,)"},
      {R"("deadline">8ms<)", R"("deadline">6ms<)", R"("deadline_ns": 6000000,)"},
      {R"("lane">Middle<)", R"("lane">Low<)", "\"Control\",\n          \"lane\": \"Low\""}};
  for (const auto& [from, to, reported] : edits) {
    const auto ending = drive_edited(from, to);
    EXPECT_EQ(ending.status, 0) << ending.errors;
    EXPECT_TRUE(contains(ending.output, reported));
  }
}

TEST_F(Hil, BadInputGetsFileLineAndCauseAndStatus2) {
  const std::pair<testing::Program::Ending, const char*> cases[] = {
      {drive_edited(R"("lane">Middle<)", R"("lane">Midle<)"), "did you mean 'Middle'?"},
      {drive_edited(R"("deadline">8ms<)", R"("deadline">12ms<)"), "longer than its period"},
      {drive("duration: 1s\nfaults: [{kind: hang, task: Contrl}]"), "drive.yaml:2: error"},
      {drive("duration: 5"), "drive.yaml:1: error: duration: '5' has no unit"}};
  for (const auto& [ending, cause] : cases) {
    EXPECT_EQ(ending.status, 2);
    EXPECT_TRUE(contains(ending.errors, cause));
    EXPECT_TRUE(contains(ending.output, R"("line": )"));
    EXPECT_FALSE(contains(ending.output, R"("line": 0)"));
  }
}

TEST_F(Hil, AFailedExpectationIsStatus1) {
  const auto ending = drive("duration: 100ms\nexpect: {final_mode: safe_stop}");
  EXPECT_EQ(ending.status, 1);
  EXPECT_TRUE(contains(ending.output, R"("passed": false)"));
}

TEST_F(Hil, AFaultThatNeverComesIsPointedOut) {
  const auto ending = drive("duration: 100ms\nfaults: [{kind: hang, task: Control, at: 2s}]");
  EXPECT_TRUE(contains(ending.errors, "drive.yaml:2: warning"));
}

TEST_F(Hil, AskingForCudaGetsTheGpuOrAnError) {
  const auto ending = drive("duration: 100ms", {"--device", "cuda"});
  EXPECT_TRUE(ending.status == 0 ? contains(ending.output, R"("device": "cuda")")
                                 : contains(ending.errors, "'cuda' was asked for, but"));
}

}  // namespace
}  // namespace takt::cli
