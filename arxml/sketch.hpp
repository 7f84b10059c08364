#pragma once

#include <string>

namespace takt::arxml {

/// For tests: the package `/P` with elements in a shorthand, which keeps its lines.
///
///     TAG:Name { ... }    an element with a SHORT-NAME
///     A/B { ... }         <A><B>...</B></A>
///     TAG=text            <TAG>text</TAG>
///     +Def:Name { ... }   an ECUC container; `*Def:Name` is a module
///     .Def=3  >Def=/P/X   an ECUC parameter, and a reference
///     <raw/>              XML as it is, where `~` stands for a space
std::string sketch(const std::string& elements);

}  // namespace takt::arxml
