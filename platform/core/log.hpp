#pragma once

#include <string_view>

/// To standard error, through spdlog. These block, so real-time threads queue events instead.
namespace takt::log {

void info(std::string_view message);
void warning(std::string_view message);

}  // namespace takt::log
