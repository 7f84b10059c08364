#include "config/loader/load.hpp"

#include "config/loader/yaml_form.hpp"
#include "platform/core/text_file.hpp"

namespace takt::loader {

Result<model::Table> load_table(const std::vector<std::filesystem::path>& paths,
                                const LoadOptions& options, Diagnostics& warnings) {
  Diagnostics found;
  model::Table table;
  for (const auto& path : paths) {
    const auto document = yaml::load(path);
    document ? read_yaml(*document, table, found) : found.append(document.error());
  }
  if (!found.has_errors()) found.append(model::validate(table, options.stage));
  if (found.has_errors()) return fail(found);
  warnings.append(found);
  return table;
}

Result<> save_table(const model::Table& table, const std::filesystem::path& path) {
  return write_file(path, write_yaml(table));
}

}  // namespace takt::loader
