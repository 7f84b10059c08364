#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "platform/testing/files.hpp"

namespace takt::testing {

/// The built `takt`.
std::filesystem::path takt_program();

/// A child in a process group of its own, as a shell would start it. It is killed with this object.
class Program {
 public:
  struct Ending {
    int status = -1;  ///< The exit status, or minus the signal that ended it.
    std::string output;
    std::string errors;
  };

  /// The first word is looked up in PATH.
  explicit Program(std::vector<std::string> command);
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Waits for `text` on standard error. False if the program ends or half a minute passes first.
  bool await(std::string_view text);
  /// To the whole group, as a terminal sends Ctrl-C.
  void signal(int number) const;
  Ending wait();
  /// Whether any process of the group still exists.
  [[nodiscard]] bool group_alive() const;

 private:
  ScratchFolder folder_;
  pid_t id_ = 0;
  bool reaped_ = false;
};

/// Runs `takt` to its end.
Program::Ending run_takt(std::vector<std::string> arguments);

}  // namespace takt::testing
