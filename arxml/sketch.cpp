#include "arxml/sketch.hpp"

#include <algorithm>
#include <sstream>
#include <utility>
#include <vector>

namespace takt::arxml {
namespace {

/// Opens the elements of one word, and returns what closes them.
std::string open_word(const std::string& word, std::string& xml) {
  const std::size_t mark = std::min(word.find_first_of(":="), word.size());
  const std::string tail = word.substr(std::min(mark + 1, word.size()));
  const bool is_ecuc = word.find_first_of("+*.>") == 0;
  std::istringstream tags(word[0] == '+'   ? "SUB-CONTAINERS/ECUC-CONTAINER-VALUE"
                          : word[0] == '*' ? "ECUC-MODULE-CONFIGURATION-VALUES"
                          : word[0] == '.' ? "PARAMETER-VALUES/ECUC-NUMERICAL-PARAM-VALUE"
                          : word[0] == '>' ? "REFERENCE-VALUES/ECUC-REFERENCE-VALUE"
                                           : word.substr(0, mark));
  std::string closing;
  for (std::string tag; std::getline(tags, tag, '/');) {
    xml += "<" + tag + ">";
    closing.insert(0, "</" + tag + ">");
  }
  if (word[mark] == ':') xml += "<SHORT-NAME>" + tail + "</SHORT-NAME>";
  if (is_ecuc) xml += "<DEFINITION-REF>/Vendor/" + word.substr(1, mark - 1) + "</DEFINITION-REF>";
  if (word[mark] != '=') return closing;
  const std::string value = word[0] == '.' ? "VALUE>" : "VALUE-REF>";
  xml += is_ecuc ? "<" + value + tail + "</" + value : tail;
  return closing;
}

}  // namespace

std::string sketch(const std::string& elements) {
  std::string xml = R"(<AUTOSAR xmlns="http://autosar.org/schema/r4.0">)";
  std::istringstream lines("AR-PACKAGES/AR-PACKAGE:P { ELEMENTS { " + elements + " } }");
  std::vector<std::string> open;
  std::string pending;
  for (std::string line; std::getline(lines, line); xml += std::exchange(pending, "") + "\n") {
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      if (word == "{") open.push_back(std::exchange(pending, ""));
      xml += std::exchange(pending, "");
      if (word == "}") {
        xml += open.back();
        open.pop_back();
      } else if (word[0] == '<') {
        std::replace(word.begin(), word.end(), '~', ' ');
        xml += word;
      } else if (word != "{") {
        pending = open_word(word, xml);
      }
    }
  }
  return xml + "</AUTOSAR>\n";
}

}  // namespace takt::arxml
