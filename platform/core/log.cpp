#include "platform/core/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <takt/error.hpp>

#include "platform/core/thread.hpp"

namespace takt::log {
namespace {

void write_line(spdlog::level::level_enum level, std::string_view message) {
  TAKT_ASSERT(!RealTimeSection::active());
  static spdlog::logger logger = [] {
    spdlog::logger made("takt", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>());
    made.set_pattern("%^%l%$: %v");
    return made;
  }();
  logger.log(level, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace

void info(std::string_view message) { write_line(spdlog::level::info, message); }

void warning(std::string_view message) { write_line(spdlog::level::warn, message); }

}  // namespace takt::log
