#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "config/loader/load.hpp"
#include "config/loader/yaml_form.hpp"
#include "platform/testing/files.hpp"

namespace takt::loader {

/// For tests: what loading some files gave.
struct Trial {
  using Files = std::vector<std::pair<std::string, std::string>>;  ///< Names and contents.

  explicit Trial(const Files& files, const LoadOptions& options = {model::Stage::draft}) {
    const testing::ScratchFolder folder;
    std::vector<std::filesystem::path> paths;
    for (const auto& [name, content] : files) paths.push_back(folder.write(name, content));
    Diagnostics found;
    const Result<model::Table> table = load_table(paths, options, found);
    warnings = found.text();
    (table ? yaml : errors) = table ? write_yaml(*table) : table.error().text();
    const std::string prefix = folder.path() / "";
    for (std::string* text : {&warnings, &errors}) {
      for (auto at = text->find(prefix); at != std::string::npos; at = text->find(prefix)) {
        text->erase(at, prefix.size());
      }
    }
  }

  std::string yaml;  ///< The table, if there is one.
  std::string errors;
  std::string warnings;
};

}  // namespace takt::loader
