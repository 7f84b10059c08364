#include "runtime/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/core/names.hpp"
#include "platform/core/units.hpp"

namespace takt::runtime {
namespace {

/// Reads one value into whichever kind of member the parameter has.
class ParameterWriter {
 public:
  ParameterWriter(const ComponentType::Parameter& parameter, const std::string& text)
      : parameter_(parameter), text_(text) {}

  Parsed<void> operator()(std::string* member) const {
    *member = text_;
    return {};
  }
  Parsed<void> operator()(bool* member) const {
    return parse_boolean(text_).map([&](bool value) { *member = value; });
  }
  Parsed<void> operator()(Duration* member) const {
    return parse_duration(text_).and_then([&](Duration value) {
      return check_range(seconds(value), std::max(parameter_.min, 0.0), parameter_.max, "s")
          .map([&] { *member = value; });
    });
  }
  Parsed<void> operator()(int* member) const {
    return parse_integer(text_).and_then(
        [&](std::int64_t value) { return store(static_cast<double>(value), member); });
  }
  template <std::floating_point T>
  Parsed<void> operator()(T* member) const {
    // ARXML's numerical values carry no unit, so a bare number is in the parameter's own.
    Parsed<double> value = parse_number(text_);
    if (!value && !parameter_.unit.empty()) value = parse_quantity(text_, parameter_.unit);
    return value.and_then([&](double number) { return store(number, member); });
  }

 private:
  template <class T>
  Parsed<void> store(double value, T* member) const {
    return check_range(value, std::max<double>(parameter_.min, std::numeric_limits<T>::lowest()),
                       std::min<double>(parameter_.max, std::numeric_limits<T>::max()),
                       parameter_.unit)
        .map([&] { *member = static_cast<T>(value); });
  }

  [[nodiscard]] Parsed<void> check_range(double value, double min, double max,
                                         std::string_view unit) const {
    if (value >= min && value <= max) return {};
    return tl::unexpected(fmt::format("'{}' is out of range; expected {:g} to {:g}{}{}", text_, min,
                                      max, unit.empty() ? "" : " ", unit));
  }

  const ComponentType::Parameter& parameter_;
  const std::string& text_;
};

}  // namespace

Diagnostics set_parameters(const model::Component& component, const ComponentType& code,
                           void* instance) {
  Diagnostics out;
  for (const model::Parameter& given : component.parameters) {
    const ComponentType::Parameter* parameter = find_named(code.parameters, given.name);
    if (parameter == nullptr) {
      out.error(given.where, fmt::format("{} has no parameter '{}'{}", code.name, given.name,
                                         suggest_among(given.name, code.parameters)));
      continue;
    }
    const auto written =
        std::visit(ParameterWriter(*parameter, given.value), parameter->target(instance));
    if (!written) out.error(given.where, written.error());
  }
  return out;
}

}  // namespace takt::runtime
