#pragma once

#include <fmt/core.h>

#include <string_view>
#include <takt/error.hpp>
#include <unordered_map>
#include <vector>

#include "platform/core/names.hpp"

namespace takt::model {

/// `file:line`, for a message that names a second place.
inline std::string place(const Location& where) {
  return where.line > 0 ? fmt::format("{}:{}", where.file, where.line) : "another place";
}

/// Finds items by name in constant time. The items must outlive it and stay where they are.
template <class Item>
class NameIndex {
 public:
  /// Reports repeated names. `kind` is what messages call an item.
  NameIndex(const std::vector<Item>& items, const char* kind, Diagnostics& diagnostics)
      : items_(&items), kind_(kind), diagnostics_(&diagnostics) {
    for (const Item& item : items) {
      const auto [first, fresh] = by_name_.emplace(item.name, &item);
      if (fresh) continue;
      diagnostics.error(item.where, fmt::format("the {} '{}' is repeated; it is also at {}", kind,
                                                item.name, place(first->second->where)));
    }
  }

  [[nodiscard]] bool empty() const { return by_name_.empty(); }

  [[nodiscard]] const Item* find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? found->second : nullptr;
  }

  /// As `find`, and reports an unknown name with the nearest valid one.
  const Item* require(std::string_view name, const Location& where) const {
    // Each hint looks at every name, which a table with thousands of errors cannot afford.
    constexpr std::size_t most_hints = 200;
    if (const Item* item = find(name)) return item;
    const bool hint = diagnostics_->all().size() < most_hints;
    diagnostics_->error(where, fmt::format("unknown {} '{}'{}", kind_, name,
                                           hint ? suggest_among(name, *items_) : ""));
    return nullptr;
  }

 private:
  const std::vector<Item>* items_;
  const char* kind_;
  Diagnostics* diagnostics_;
  std::unordered_map<std::string_view, const Item*> by_name_;
};

}  // namespace takt::model
