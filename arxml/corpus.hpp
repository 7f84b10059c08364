#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <takt/error.hpp>
#include <takt/time.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "arxml/xml_file.hpp"

namespace takt::arxml {

class Corpus;

struct SourceFile : XmlFile {
  Corpus* corpus = nullptr;
};

/// What one file says of an element with a SHORT-NAME. Its first part stands for the whole.
struct Part {
  std::string_view name;
  const Xml* xml = nullptr;
  const SourceFile* file = nullptr;
  Part* parent = nullptr;
  Part* whole = nullptr;
  Part* next_part = nullptr;
  Part* first_member = nullptr;
  Part* next_member = nullptr;
};

/// A view of an XML element. One with a SHORT-NAME spans every file that has a part of it.
///
/// What is absent yields an absent node, and converts to nothing, silently. What is there but wrong
/// converts to nothing and adds an error to the corpus, so a reader can go on and find them all.
class Node {
 public:
  using Id = const void*;

  Node() = default;
  explicit Node(const Part* part) : Node(part != nullptr ? part->xml : nullptr, part) {}

  explicit operator bool() const { return part_ != nullptr; }
  bool operator==(const Node& other) const { return id() == other.id(); }
  [[nodiscard]] Id id() const { return xml_; }
  [[nodiscard]] std::string_view tag() const {
    return xml_ != nullptr ? part_->file->tag(*xml_) : "";
  }
  [[nodiscard]] std::string_view text() const {
    return xml_ != nullptr ? part_->file->text(*xml_) : "";
  }
  [[nodiscard]] std::string_view attribute(std::string_view name) const;
  /// The SHORT-NAME of this element or of the nearest one around it.
  [[nodiscard]] std::string name() const {
    return std::string(part_ != nullptr ? part_->name : "");
  }
  [[nodiscard]] std::string path() const;
  [[nodiscard]] Location where() const;
  /// The nearest element around this one that has a SHORT-NAME.
  [[nodiscard]] Node owner() const;

  /// The elements with a SHORT-NAME that this one owns, whatever wraps them. No tag: all.
  [[nodiscard]] std::vector<Node> members(std::string_view tag = {}) const;
  /// The elements at a path of tags, such as `A/*/B`.
  [[nodiscard]] std::vector<Node> all(std::string_view tags) const;
  [[nodiscard]] Node first(std::string_view tags) const;
  /// As `first`, and reports files that disagree on the value.
  Node operator[](std::string_view tags) const { return agreed(all(tags)); }
  static Node agreed(const std::vector<Node>& values);

  /// For a reference: the last name in it, whether or not it dangles.
  [[nodiscard]] std::string target_name() const;
  /// Absent if it dangles.
  [[nodiscard]] Node target() const;
  /// As `target`, and reports a dangling reference.
  [[nodiscard]] Node needed_target(Severity severity = Severity::error) const;

  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::int64_t min, std::int64_t max) const;
  /// A time in seconds, not negative.
  [[nodiscard]] std::optional<Duration> seconds() const;
  /// A time with its unit, as in YAML.
  [[nodiscard]] std::optional<Duration> duration() const;

  void error(const std::string& message) const;
  void warning(const std::string& message) const;

 private:
  Node(const Xml* xml, const Part* part) : xml_(xml), part_(part) {}

  void collect(std::string_view tags, std::vector<Node>& found) const;
  [[nodiscard]] std::string absolute_target(int depth) const;

  const Xml* xml_ = nullptr;
  const Part* part_ = nullptr;
};

/// A finite number as AUTOSAR writes them: `1.0E-2`, `0x10`, `0b11`, octal `011`, or `true`.
std::optional<double> parse_numerical(std::string_view text);

/// ARXML files, merged by the paths of their elements.
class Corpus {
 public:
  explicit Corpus(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}
  Corpus(const Corpus&) = delete;
  Corpus& operator=(const Corpus&) = delete;

  void add(const std::filesystem::path& path);
  /// Call once, after the last `add`.
  void link();

  /// The elements of all packages whose tag ends so, in the order of the files.
  [[nodiscard]] std::vector<Node> elements(std::string_view tag_end) const;
  [[nodiscard]] Node find(std::string_view path) const;
  /// A hint for a path that is not there, from the deepest element on it that is.
  [[nodiscard]] std::string hint(std::string_view path) const;
  [[nodiscard]] const std::vector<Node>& global_bases() const { return global_bases_; }

  /// Says each thing once, however often it is read.
  void report(Severity severity, const Node& node, const std::string& message);

 private:
  void index(const SourceFile& file, const Xml& xml, Part* parent);
  /// Where the member of this name is in `by_name_`, or else would be.
  [[nodiscard]] std::size_t slot_of(const Part* parent, std::string_view name) const;
  void merge(Part& part);
  /// Consumes as much of `path` as exists.
  const Part* descend(std::string_view& path) const;

  Diagnostics& diagnostics_;
  std::deque<SourceFile> files_;
  std::size_t bytes_ = 0;
  Part root_{.whole = &root_};
  std::deque<Part> parts_;
  /// Open addressing, at most half full: a node-based table took a third of the time of a load.
  std::vector<Part*> by_name_;
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> elements_;  ///< Parts, by tag.
  std::vector<Node> global_bases_;
  std::unordered_set<std::string> reported_;
  std::size_t warnings_ = 0;
};

}  // namespace takt::arxml
