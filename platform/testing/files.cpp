#include "platform/testing/files.hpp"

#include <cstdlib>
#include <takt/error.hpp>

#include "platform/core/text_file.hpp"

namespace takt::testing {

std::filesystem::path source_path(const std::filesystem::path& relative) {
  const char* root = std::getenv("TAKT_SOURCE_DIR");
  return (root != nullptr ? root : TAKT_SOURCE_DIR) / relative;
}

std::optional<std::filesystem::path> reference_path(const std::filesystem::path& relative) {
  const char* root = std::getenv("TAKT_REFERENCE_DATA");
  if (root == nullptr || !std::filesystem::exists(root / relative)) return std::nullopt;
  return std::filesystem::absolute(root / relative);
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "takt-test-XXXXXX";
  TAKT_ASSERT(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::filesystem::path& name,
                                           std::string_view content) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  TAKT_ASSERT(write_file(file, content).has_value());
  return file;
}

::testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << part << "' is not in:\n" << text;
}

}  // namespace takt::testing
