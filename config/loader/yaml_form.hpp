#pragma once

#include <string>
#include <takt/error.hpp>

#include "config/yaml/document.hpp"
#include "scheduler/model/table.hpp"

namespace takt::loader {

/// Lays one YAML file over `table`: an item changes the one of its name, or else is added.
void read_yaml(const yaml::Document& document, model::Table& table, Diagnostics& diagnostics);

std::string write_yaml(const model::Table& table);

}  // namespace takt::loader
