#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace takt::testing {

/// A file of this repository. `TAKT_SOURCE_DIR` overrides where the build saw it.
std::filesystem::path source_path(const std::filesystem::path& relative);

/// A file under `TAKT_REFERENCE_DATA`. Without one, the test reports itself as skipped.
std::optional<std::filesystem::path> reference_path(const std::filesystem::path& relative);

/// A fresh folder that is removed with its content.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

::testing::AssertionResult contains(std::string_view text, std::string_view part);

}  // namespace takt::testing
