#include "runtime/data_types.hpp"

#include <fmt/core.h>

#include "platform/core/names.hpp"

namespace takt::runtime {
namespace {

std::string spell_field(std::string_view name, std::string_view type, Field::Shape shape,
                        std::size_t capacity) {
  if (shape == Field::Shape::single) return fmt::format("'{} {}'", type, name);
  return fmt::format("'{} {}[{}{}]'", type, name, shape == Field::Shape::list ? "up to " : "",
                     capacity);
}

}  // namespace

std::optional<std::string> type_difference(const model::Table& table, const std::string& name,
                                           const PortType& code) {
  if (name != code.name) return fmt::format("the table has {} and the code {}", name, code.name);
  const model::DataType* declared = find_named(table.types, name);
  if (declared == nullptr) return std::nullopt;
  if (declared->fields.size() != code.fields.size()) {
    return fmt::format("{} has {} fields in the table and {} in the code", name,
                       declared->fields.size(), code.fields.size());
  }
  for (std::size_t i = 0; i < code.fields.size(); ++i) {
    const model::DataField& field = declared->fields[i];
    const Field& coded = code.fields[i];
    const std::string in_table = spell_field(field.name, field.type, field.shape, field.capacity);
    const std::string in_code = spell_field(
        coded.name,
        coded.record != nullptr ? coded.record->name
                                : model::scalar_names.at(static_cast<int>(coded.scalar)),
        coded.shape, coded.capacity);
    if (in_table != in_code) {
      return fmt::format("{} has {} in the table and {} in the code", name, in_table, in_code);
    }
    if (!field.unit.empty() && !coded.unit.empty() && field.unit != coded.unit) {
      return fmt::format("{}.{} is in {} in the table and in {} in the code", name, field.name,
                         field.unit, coded.unit);
    }
    if (coded.record == nullptr) continue;
    if (auto nested = type_difference(table, field.type, *coded.record)) return nested;
  }
  return std::nullopt;
}

}  // namespace takt::runtime
