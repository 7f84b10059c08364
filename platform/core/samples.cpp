#include "platform/core/samples.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "platform/core/names.hpp"

namespace takt {
namespace {

const std::byte* element(const Field& field, const void* sample, std::size_t index) {
  return static_cast<const std::byte*>(sample) + field.offset + index * field.stride;
}

template <class T>
bool all_within(const Field& field, const std::byte* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    T stored;
    std::memcpy(&stored, values + i * sizeof(T), sizeof(T));
    if constexpr (std::is_floating_point_v<T>) {
      // The limits are rounded as the value was, so that 0.1F lies within [0, 0.1].
      if (!std::isfinite(stored) || stored < static_cast<T>(field.min) ||
          stored > static_cast<T>(field.max)) {
        return false;
      }
    } else if (static_cast<double>(stored) < field.min || static_cast<double>(stored) > field.max) {
      return false;
    }
  }
  return true;
}

bool plausible(const Field& field, const std::byte* values, std::size_t count) {
  switch (field.scalar) {
    case Scalar::boolean:
      return std::all_of(values, values + count, [](std::byte b) { return b <= std::byte{1}; });
    case Scalar::i8:
      return all_within<std::int8_t>(field, values, count);
    case Scalar::u8:
      return all_within<std::uint8_t>(field, values, count);
    case Scalar::i16:
      return all_within<std::int16_t>(field, values, count);
    case Scalar::u16:
      return all_within<std::uint16_t>(field, values, count);
    case Scalar::i32:
      return all_within<std::int32_t>(field, values, count);
    case Scalar::u32:
      return all_within<std::uint32_t>(field, values, count);
    case Scalar::i64:
      return all_within<std::int64_t>(field, values, count);
    case Scalar::u64:
      return all_within<std::uint64_t>(field, values, count);
    case Scalar::f32:
      return all_within<float>(field, values, count);
    case Scalar::f64:
      return all_within<double>(field, values, count);
  }
  return false;
}

bool holds_list(const PortType& type) {
  return std::any_of(type.fields.begin(), type.fields.end(), [](const Field& field) {
    return field.shape == Field::Shape::list ||
           (field.record != nullptr && holds_list(*field.record));
  });
}

}  // namespace

Result<> validate_port_type(const PortType& type) {
  if (!is_identifier(type.name)) {
    return fail(
        fmt::format("a port type has the name '{}'; its describe() must call name() with "
                    "an identifier",
                    type.name));
  }
  if (type.fields.empty()) return fail(fmt::format("port type {} lists no fields", type.name));
  for (const Field& field : type.fields) {
    const auto refuse = [&](const char* cause) {
      return fail(fmt::format("field '{}' of port type {} {}", field.name, type.name, cause));
    };
    if (!is_identifier(field.name)) return refuse("is not an identifier");
    for (const Field* other = type.fields.data(); other != &field; ++other) {
      if (other->name == field.name || other->offset == field.offset) {
        return refuse("is listed twice");
      }
    }
    if (field.record == nullptr) continue;
    if (field.shape != Field::Shape::single && holds_list(*field.record)) {
      return refuse("puts a list inside an array or list");
    }
    if (auto nested = validate_port_type(*field.record); !nested) return nested;
  }
  return {};
}

std::size_t element_count(const Field& field, const void* sample) noexcept {
  if (field.shape != Field::Shape::list) return field.capacity;
  std::uint32_t size = 0;
  std::memcpy(&size, static_cast<const std::byte*>(sample) + field.size_offset, sizeof(size));
  return size;
}

void clear_sample(const PortType& type, void* sample) noexcept {
  auto* bytes = static_cast<std::byte*>(sample);
  for (const Field& field : type.fields) {
    if (field.shape == Field::Shape::list) {
      std::memset(bytes + field.size_offset, 0, sizeof(std::uint32_t));
    } else if (field.shape == Field::Shape::single && field.record != nullptr) {
      clear_sample(*field.record, bytes + field.offset);
    } else {
      std::memset(bytes + field.offset, 0, field.capacity * field.stride);
    }
  }
}

const Field* find_implausible(const PortType& type, const void* sample) noexcept {
  for (const Field& field : type.fields) {
    const std::size_t count = element_count(field, sample);
    if (count > field.capacity) return &field;
    if (!field.checked) continue;
    if (field.record == nullptr) {
      if (!plausible(field, element(field, sample, 0), count)) return &field;
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (const Field* bad = find_implausible(*field.record, element(field, sample, i))) return bad;
    }
  }
  return nullptr;
}

std::uint64_t hash_sample(const PortType& type, const void* sample, std::uint64_t seed) noexcept {
  for (const Field& field : type.fields) {
    const std::uint64_t count = element_count(field, sample);
    if (field.record == nullptr) {
      seed = XXH3_64bits_withSeed(element(field, sample, 0), count * field.stride, seed);
      continue;
    }
    seed = XXH3_64bits_withSeed(&count, sizeof(count), seed);
    for (std::size_t i = 0; i < count; ++i) {
      seed = hash_sample(*field.record, element(field, sample, i), seed);
    }
  }
  return seed;
}

std::uint64_t layout_hash(const PortType& type) {
  std::string layout;
  for (const Field& field : type.fields) {
    layout += fmt::format(
        "{} {} {} {} {};", field.name,
        field.record != nullptr ? layout_hash(*field.record) : static_cast<unsigned>(field.scalar),
        static_cast<int>(field.shape), field.capacity, field.unit);
  }
  return XXH3_64bits(layout.data(), layout.size());
}

}  // namespace takt
