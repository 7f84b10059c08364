#include "arxml/corpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "platform/core/names.hpp"
#include "platform/core/text_file.hpp"

namespace takt::arxml {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{256} << 20;
constexpr std::size_t max_total_bytes = std::size_t{1024} << 20;
constexpr int max_xml_depth = 256;
constexpr std::size_t max_warnings = 1000;

bool is_package(pugi::xml_node xml) { return std::strcmp(xml.name(), "AR-PACKAGE") == 0; }

/// The shorter name fits where the old one was, so the element keeps its place in the file.
void drop_prefix(pugi::xml_node xml) {
  if (const char* colon = std::strchr(xml.name(), ':')) {
    xml.set_name(std::string(colon + 1).c_str());
  }
}

/// Why this is no AUTOSAR 4 document, or nothing.
std::string refusal(pugi::xml_node root) {
  if (std::strcmp(root.name(), "AUTOSAR") != 0) {
    return fmt::format("not ARXML: the root element is <{}>, not <AUTOSAR>", root.name());
  }
  for (const pugi::xml_attribute attribute : root.attributes()) {
    constexpr std::string_view site = "http://autosar.org/";
    const std::string_view value = attribute.value();
    if (!std::string_view(attribute.name()).starts_with("xmlns") || !value.starts_with(site)) {
      continue;
    }
    const std::string_view release = value.substr(site.size());
    if (release.starts_with('2') || release.starts_with('3')) {
      return fmt::format("this is AUTOSAR {}; takt reads 4.0 and later", release);
    }
  }
  return root.child("TOP-LEVEL-PACKAGES") ? "this is AUTOSAR 3; takt reads 4.0 and later" : "";
}

Result<> parse_xml(SourceFile& file) {
  std::string& text = file.text;
  for (auto at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) {
    file.line_starts.push_back(at + 1);
  }
  // pugixml expands character references and XML's five entities, and never any other.
  constexpr unsigned options = pugi::parse_escapes | pugi::parse_cdata | pugi::parse_doctype |
                               pugi::parse_trim_pcdata | pugi::parse_embed_pcdata;
  const auto parsed =
      file.document.load_buffer_inplace(text.data(), text.size(), options, pugi::encoding_utf8);
  const auto refuse = [&](std::ptrdiff_t offset, const std::string& cause) {
    return fail({file.path, line_at(file, offset)}, cause);
  };
  if (!parsed) return refuse(parsed.offset, fmt::format("not valid XML: {}", parsed.description()));
  for (const pugi::xml_node top : file.document) {
    if (top.type() == pugi::node_doctype && std::strstr(top.value(), "<!ENTITY") != nullptr) {
      return refuse(top.offset_debug(), "the DOCTYPE declares entities, which takt never expands");
    }
    if (top.type() != pugi::node_element) continue;
    drop_prefix(top);
    if (const auto cause = refusal(top); !cause.empty()) return refuse(top.offset_debug(), cause);
  }
  return {};
}

}  // namespace

int line_at(const SourceFile& file, std::ptrdiff_t offset) {
  const auto& starts = file.line_starts;
  return 1 + std::upper_bound(starts.begin(), starts.end(), offset) - starts.begin();
}

void Corpus::add(const std::filesystem::path& path) {
  if (bytes_ > max_total_bytes) return;
  auto text = read_text_file(path, max_file_bytes);
  if (!text) return diagnostics_.append(text.error());
  bytes_ += text->size();
  if (bytes_ > max_total_bytes) {
    return diagnostics_.error({path}, fmt::format("the files are larger than the limit of {} MiB",
                                                  max_total_bytes >> 20));
  }
  SourceFile& file = files_.emplace_back();
  file.corpus = this;
  file.path = path;
  file.text = std::move(*text);
  if (const auto parsed = parse_xml(file); !parsed) return diagnostics_.append(parsed.error());
  index(file, file.document, &root_, 0);
}

bool Corpus::index(const SourceFile& file, pugi::xml_node xml, Part* parent, int depth) {
  if (depth > max_xml_depth) {
    diagnostics_.error({file.path, line_at(file, xml.offset_debug())},
                       fmt::format("nested deeper than the limit of {} levels", max_xml_depth));
    return false;
  }
  const char* name = nullptr;
  for (pugi::xml_node child = xml.first_child(); child; child = child.next_sibling()) {
    drop_prefix(child);
    if (std::strcmp(child.name(), "SHORT-NAME") == 0) name = child.text().get();
  }
  if (name != nullptr) parent = &parts_.emplace_back(Part{name, xml, &file, parent});
  for (pugi::xml_node child = xml.first_child(); child; child = child.next_sibling()) {
    if (child.first_child() && !index(file, child, parent, depth + 1)) return false;
  }
  return true;
}

std::size_t Corpus::slot_of(const Part* parent, std::string_view name) const {
  constexpr std::size_t golden_ratio = 0x9E3779B97F4A7C15;
  std::size_t slot =
      std::hash<std::string_view>()(name) ^ (std::hash<const Part*>()(parent) * golden_ratio >> 32);
  for (;; ++slot) {
    slot &= by_name_.size() - 1;
    const Part* part = by_name_[slot];
    if (part == nullptr || (part->parent->whole == parent && part->name == name)) return slot;
  }
}

void Corpus::merge(Part& part) {
  Part*& first = by_name_[slot_of(part.parent->whole, part.name)];
  // Two of one name side by side break the schema. They stay apart, and the first gets references.
  const bool repeats = first != nullptr && std::strcmp(first->xml.name(), part.xml.name()) == 0 &&
                       (first->parent != part.parent || is_package(part.xml));
  part.whole = repeats ? first : &part;
  if (first == nullptr) first = &part;
}

void Corpus::link() {
  by_name_.resize(std::bit_ceil(2 * parts_.size() + 1));
  for (Part& part : parts_) merge(part);
  // Backwards, so that each list ends up in the order of the files.
  for (auto part = parts_.rbegin(); part != parts_.rend(); ++part) {
    if (part->whole != &*part) {
      part->next_part = std::exchange(part->whole->next_part, &*part);
    } else {
      part->next_member = std::exchange(part->parent->whole->first_member, &*part);
    }
  }
  for (std::uint32_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    if (part.whole != &part) continue;
    if (!is_package(part.xml)) {
      if (is_package(part.parent->xml)) elements_[part.xml.name()].push_back(i);
      continue;
    }
    for (const Node& base : Node(&part).all("REFERENCE-BASES/REFERENCE-BASE")) {
      if (base["IS-GLOBAL"].boolean() == true) global_bases_.push_back(base);
    }
  }
}

std::vector<Node> Corpus::elements(std::string_view tag_end) const {
  std::vector<std::uint32_t> indices;
  for (const auto& [tag, parts] : elements_) {
    if (tag.ends_with(tag_end)) indices.insert(indices.end(), parts.begin(), parts.end());
  }
  std::sort(indices.begin(), indices.end());
  std::vector<Node> found;
  found.reserve(indices.size());
  for (const std::uint32_t i : indices) found.emplace_back(&parts_[i]);
  return found;
}

const Part* Corpus::descend(std::string_view& path) const {
  const Part* deepest = &root_;
  while (path.starts_with('/')) {
    const std::string_view name = path.substr(1, path.find('/', 1) - 1);
    const Part* member = by_name_[slot_of(deepest, name)];
    if (member == nullptr) break;
    deepest = member;
    path.remove_prefix(1 + name.size());
  }
  return deepest;
}

Node Corpus::find(std::string_view path) const {
  const Part* part = descend(path);
  return path.empty() && part != &root_ ? Node(part) : Node();
}

std::string Corpus::hint(std::string_view path) const {
  constexpr std::size_t most_hints = 200;
  if (reported_.size() > most_hints || !path.starts_with('/')) return "";
  const Part* deepest = descend(path);
  const std::string_view missing = path.substr(1, path.find('/', 1) - 1);
  std::vector<std::string> known;
  for (const Part* part = deepest->first_member; part != nullptr; part = part->next_member) {
    known.emplace_back(part->name);
  }
  return fmt::format(": there is no '{}'{}", missing, suggest(missing, known));
}

void Corpus::report(Severity severity, const Node& node, const std::string& message) {
  if (severity == Severity::warning && warnings_ > max_warnings) return;
  if (!reported_.insert(fmt::format("{}{}", node.id(), message)).second) return;
  if (severity == Severity::error) {
    diagnostics_.error(node.where(), message);
  } else if (++warnings_ <= max_warnings) {
    diagnostics_.warning(node.where(), message);
  } else {
    diagnostics_.warning({}, fmt::format("only the first {} warnings are shown", max_warnings));
  }
}

}  // namespace takt::arxml
