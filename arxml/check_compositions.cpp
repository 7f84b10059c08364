#include <fmt/core.h>

#include <algorithm>

#include "arxml/reading.hpp"

namespace takt::arxml {
namespace {

constexpr std::size_t max_composition_depth = 64;
/// Elements in the flattened compositions, so that a small file cannot fill the memory.
constexpr std::size_t max_flattened = 5'000'000;
constexpr std::size_t unknown_size = -1;

/// Measures compositions without flattening them.
class CompositionCheck {
 public:
  bool passes(const Node& type) { return measure(type, 0).elements <= max_flattened; }

 private:
  struct Size {
    std::size_t elements =
        unknown_size;  ///< `unknown_size` while it is being measured, and if it is wrong.
    std::size_t depth = 0;
    bool open = true;
  };

  Size measure(const Node& type, std::size_t depth) {
    const auto [entry, fresh] = sizes_.emplace(type.id(), Size{});
    if (!fresh) return entry->second;
    Size size{1, 0, false};
    for (const Node& member : type.members()) {
      size.elements += 1 + member.members().size();
      if (member.tag() != "SW-COMPONENT-PROTOTYPE") continue;
      const Node inner_type = member["TYPE-TREF"].target();
      const bool too_deep = depth >= max_composition_depth;
      const Size inner = too_deep ? Size{0, depth, false} : measure(inner_type, depth + 1);
      size.depth = std::max(size.depth, inner.depth + 1);
      if (inner.open) {
        member.error(fmt::format("the composition '{}' contains itself", inner_type.name()));
      } else if (size.depth > max_composition_depth) {
        member.error(fmt::format("compositions nest deeper than the limit of {} levels",
                                 max_composition_depth));
      } else if (inner.elements != unknown_size &&
                 (size.elements += inner.elements) > max_flattened) {
        type.error(
            fmt::format("flattened, this has more than the limit of {} elements", max_flattened));
      } else if (inner.elements != unknown_size) {
        continue;
      }
      return entry->second = Size{unknown_size, 0, false};
    }
    return entry->second = size;
  }

  std::map<Node::Id, Size> sizes_;
};

}  // namespace

bool check_compositions(const Corpus& corpus) {
  CompositionCheck check;
  bool passes = true;
  for (const Node& composition : corpus.elements(composition_tag)) {
    passes = check.passes(composition) && passes;
  }
  return passes;
}

}  // namespace takt::arxml
