#include <fcntl.h>
#include <sys/file.h>

#include <csignal>
#include <set>

#include "platform/core/text_file.hpp"
#include "platform/testing/private_host.hpp"
#include "platform/testing/program.hpp"

// How `takt run` and `takt hil` start and end on a host that is in their way.
namespace takt::cli {
namespace {

using testing::contains;
using testing::Program;
using testing::run_takt;

class StartUp : public testing::PrivateHost {
 protected:
  static std::string demo() { return testing::source_path("config/scenarios/demo.yaml"); }

  static void expect_refusal(const Program::Ending& ending, std::string_view cause) {
    EXPECT_EQ(ending.status, 2);
    EXPECT_TRUE(contains(ending.errors, cause));
  }

  /// For a moment, under `wrapper`.
  static Program::Ending run_briefly(std::vector<std::string> wrapper = {}) {
    wrapper.insert(wrapper.end(),
                   {testing::takt_program(), "run", "--duration", "100ms", "--json"});
    return Program(wrapper).wait();
  }

  static std::set<std::string> host_files() {
    std::set<std::string> files;
    for (const char* folder : {"/tmp", "/dev/shm"}) {
      for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (!entry.path().filename().string().starts_with("takt-test-")) files.insert(entry.path());
      }
    }
    return files;
  }
};

TEST_F(StartUp, CtrlCEndsEveryProcessAndLeavesNoFile) {
  const std::set<std::string> before = host_files();
  Program hil({testing::takt_program(), "hil", demo(), "--json"});
  ASSERT_TRUE(hil.await("normal"));
  EXPECT_NE(host_files(), before);
  hil.signal(SIGINT);
  const Program::Ending ending = hil.wait();
  EXPECT_EQ(ending.status, 1);
  EXPECT_TRUE(contains(ending.output, "cut short"));
  EXPECT_FALSE(hil.group_alive());
  if (isolated()) {
    EXPECT_EQ(host_files(), before);
  }
}

TEST_F(StartUp, ASecondInstanceIsRefusedAndTheFirstGoesOn) {
  Program first({testing::takt_program(), "run"});
  ASSERT_TRUE(first.await("is running"));
  expect_refusal(run_briefly(), "already running");
  const testing::ScratchFolder folder;
  const std::string earlier = "\x89MCAP0\r\n of last night";
  const std::string recording = folder.write("earlier.mcap", earlier);
  expect_refusal(run_takt({"hil", demo(), "--record", recording}), "already running");
  EXPECT_EQ(read_file(recording, 1 << 20).value(), earlier);
  expect_refusal(run_takt({"run", "--record", folder.path() / "new.mcap"}), "already running");
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "new.mcap"));
  first.signal(SIGTERM);
  EXPECT_EQ(first.wait().status, 0);
}

TEST_F(StartUp, WhatAKilledInstanceLeftDoesNotStopTheNext) {
  {
    Program killed({testing::takt_program(), "run"});
    ASSERT_TRUE(killed.await("is running"));
    killed.signal(SIGKILL);
    killed.wait();
    // A process lets go of its locks only as it ends.
    const Descriptor folder(open("/dev/shm", O_RDONLY));
    ASSERT_EQ(flock(folder.get(), LOCK_EX), 0);
    for (struct flock guardians{}; guardians.l_type != F_UNLCK; usleep(1000)) {
      guardians = {.l_type = F_WRLCK};
      ASSERT_EQ(fcntl(folder.get(), F_OFD_GETLK, &guardians), 0);
    }
  }
  EXPECT_EQ(run_briefly().status, 0);
}

TEST_F(StartUp, EachTrapOfTheHostGetsAMessage) {
  if (!isolated()) GTEST_SKIP() << "namespaces are not allowed";
  {
    const Descriptor lock(open("/tmp/iox-unique-roudi.lock", O_CREAT | O_RDWR | O_CLOEXEC, 0600));
    ASSERT_EQ(flock(lock.get(), LOCK_EX), 0);
    expect_refusal(run_briefly(), "RouDi is already running");
    flock(lock.get(), LOCK_UN);
    if (fchown(lock.get(), 12345, 12345) == 0)
      expect_refusal(run_briefly(), "belongs to user 12345");
    std::filesystem::remove("/tmp/iox-unique-roudi.lock");
  }
  const Program::Ending nameless = run_briefly({"unshare", "--map-user=54321"});
  if (!contains(nameless.errors, "unshare:")) expect_refusal(nameless, "no entry in /etc/passwd");

  ASSERT_TRUE(set_loopback(false));
  expect_refusal(run_briefly(), "is the loopback interface up");
  ASSERT_TRUE(set_loopback(true));
  ASSERT_TRUE(mount_shared_memory("tmpfs", "size=64m"));
  expect_refusal(run_briefly(), "too little shared memory");
  expect_refusal(run_takt({"hil", demo()}), "too little shared memory");
  ASSERT_TRUE(mount_shared_memory("ramfs", nullptr));
  expect_refusal(run_briefly(), "POSIX ACLs");
}

TEST_F(StartUp, WithoutPrivilegesItWarnsOnceAndStillRuns) {
  std::vector<std::string> wrapper = {"prlimit", "--rtprio=0", "--memlock=0"};
  if (geteuid() == 0)
    wrapper.insert(wrapper.end(), {"setpriv", "--bounding-set=-sys_nice,-ipc_lock"});
  const Program::Ending ending = run_briefly(wrapper);
  EXPECT_EQ(ending.status, 0);
  EXPECT_TRUE(ending.output.starts_with("{"));
  EXPECT_TRUE(contains(ending.output, R"("scheduling": "SCHED_OTHER")"));
  EXPECT_TRUE(contains(ending.errors, "running without SCHED_FIFO"));
  EXPECT_EQ(ending.errors.find("SCHED_FIFO"), ending.errors.rfind("SCHED_FIFO"));
}

}  // namespace
}  // namespace takt::cli
