#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arxml/corpus.hpp"
#include "scheduler/model/table.hpp"

namespace takt::arxml {

/// Adds data types to a table as ports come to need them.
class TypeReader {
 public:
  TypeReader(const Corpus& corpus, std::vector<model::DataType>& types);

  /// The port type of a sender-receiver interface: its one record, or a record of its elements.
  /// One that cannot be laid out, as a reference dangles, is named and not declared.
  std::string port_type(const Node& interface);

  /// A nameless field of this type. Declares the records in it.
  std::optional<model::DataField> describe(const Node& type, int depth = 0);

  /// The numbers in an INIT-VALUE, in order. Nothing, and a warning, if it has anything else.
  std::optional<std::vector<double>> numbers(const Node& init_value);

 private:
  std::optional<model::DataField> describe_anew(const Node& type, int depth);
  std::optional<model::DataField> record(const Node& type, const std::vector<Node>& elements,
                                         int depth);
  bool add_numbers(const Node& specification, int depth, std::vector<double>& numbers);
  std::optional<double> enumerator(std::string_view text);

  const Corpus& corpus_;
  std::vector<model::DataType>& types_;
  std::map<Node::Id, Node> implementations_;  ///< Of application data types.
  std::map<Node::Id, std::optional<model::DataField>> described_;
  std::map<std::string, int> name_uses_;
  std::multimap<std::string_view, std::optional<double>> enumerators_;
};

}  // namespace takt::arxml
