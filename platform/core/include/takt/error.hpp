#pragma once

#include <cstdint>
#include <string>
#include <tl/expected.hpp>
#include <vector>

namespace takt {

/// Where something was written. Every part is optional.
struct Location {
  std::string file;
  int line = 0;         ///< From 1.
  std::string element;  ///< Path inside the file, such as /Ecu/Os/Control or tasks[1].period.
};

enum class Severity : std::uint8_t { warning, error };

struct Diagnostic {
  Severity severity = Severity::error;
  Location where;
  std::string message;  ///< The cause and, where one is known, the fix.
};

/// Everything that is wrong with an input, so that one run reports it all.
class Diagnostics {
 public:
  void error(Location where, std::string message);
  void warning(Location where, std::string message);
  void append(const Diagnostics& other);

  [[nodiscard]] bool has_errors() const noexcept;
  [[nodiscard]] const std::vector<Diagnostic>& all() const noexcept { return all_; }
  /// One line each, as `file:line: error: element: message`.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<Diagnostic> all_;
};

/// The outcome of set-up work. Real-time code reports through fallbacks instead.
template <class T = void>
using Result = tl::expected<T, Diagnostics>;

tl::unexpected<Diagnostics> fail(std::string message);
tl::unexpected<Diagnostics> fail(Location where, std::string message);
tl::unexpected<Diagnostics> fail(Diagnostics diagnostics);

namespace detail {
[[noreturn]] void assertion_failed(const char* condition, const char* file, int line) noexcept;
}

}  // namespace takt

/// Stops the process on a bug, in every build type. Never use it for input.
#define TAKT_ASSERT(condition) \
  ((condition) ? void() : ::takt::detail::assertion_failed(#condition, __FILE__, __LINE__))
