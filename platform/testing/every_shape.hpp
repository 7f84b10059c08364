#pragma once

#include <takt/fields.hpp>

namespace takt::testing {

struct Padded {
  std::uint8_t flag;
  double value;
  std::array<std::int16_t, 3> triple;

  static void describe(Fields<Padded>& f) {
    f.name("Padded");
    f.add("flag", &Padded::flag);
    f.add("value", &Padded::value).range(-10, 10);
    f.add("triple", &Padded::triple);
  }
};

/// A port type with each shape of field, and padding between them.
struct EveryShape {
  bool on;
  Padded single;
  std::array<Padded, 2> pair;
  List<Padded, 4> records;
  List<float, 20000> numbers;
  float share;

  static void describe(Fields<EveryShape>& f) {
    f.name("EveryShape");
    f.add("on", &EveryShape::on);
    f.add("single", &EveryShape::single);
    f.add("pair", &EveryShape::pair);
    f.add("records", &EveryShape::records);
    f.add("numbers", &EveryShape::numbers).unchecked();
    f.add("share", &EveryShape::share).range(0, 0.1);
  }
};

}  // namespace takt::testing
