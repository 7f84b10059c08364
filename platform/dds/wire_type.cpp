#include "platform/dds/wire_type.hpp"

#include <dds/dds.h>
#include <dds/ddsc/dds_opcodes.h>

#include <cstring>

#include "platform/core/samples.hpp"

namespace takt::dds {
namespace {

using Operations = std::vector<std::uint32_t>;

std::uint32_t element_code(const Field& field) {
  if (field.record != nullptr) return DDS_OP_VAL_STU;
  if (field.scalar == Scalar::boolean) return DDS_OP_VAL_BLN;
  switch (field.stride) {
    case 1:
      return DDS_OP_VAL_1BY;
    case 2:
      return DDS_OP_VAL_2BY;
    case 4:
      return DDS_OP_VAL_4BY;
    default:
      return DDS_OP_VAL_8BY;
  }
}

void emit_field(const Field& field, std::uint32_t offset, Operations& out);

/// CDR writes a nested final struct just as it would write its members.
void emit_record(const PortType& type, std::uint32_t offset, Operations& out) {
  for (const Field& field : type.fields) emit_field(field, offset + field.offset, out);
}

void emit_field(const Field& field, std::uint32_t offset, Operations& out) {
  constexpr std::uint32_t member = DDS_OP_ADR;
  if (field.shape == Field::Shape::single) {
    if (field.record != nullptr) return emit_record(*field.record, offset, out);
    out.insert(out.end(), {member | element_code(field) << 16, offset});
    return;
  }
  const bool list = field.shape == Field::Shape::list;
  const std::uint32_t container = list ? DDS_OP_TYPE_BSQ : DDS_OP_TYPE_ARR;
  out.insert(out.end(), {member | container | element_code(field) << 8, offset,
                         static_cast<std::uint32_t>(field.capacity)});
  if (field.record == nullptr) return;

  // The element's own program follows the five words of this operation.
  Operations element;
  emit_record(*field.record, 0, element);
  element.push_back(DDS_OP_RTS);
  const auto jumps = static_cast<std::uint32_t>((5 + element.size()) << 16 | 5);
  const auto stride = static_cast<std::uint32_t>(field.stride);
  out.insert(out.end(), {list ? stride : jumps, list ? jumps : stride});
  out.insert(out.end(), element.begin(), element.end());
}

}  // namespace

WireType::WireType(const PortType& type) : name_("takt::msg::dds_::" + type.name + "_") {
  add_parts(type, 0);
  operations_.push_back(DDS_OP_RTS);
}

WireType WireType::frames_of(const PortType& type) {
  WireType frames;
  frames.name_ = "takt::msg::dds_::" + type.name + "Frame_";
  frames.operations_ = {std::uint32_t{DDS_OP_ADR} | DDS_OP_TYPE_SEQ | DDS_OP_VAL_1BY << 8, 0,
                        DDS_OP_RTS};
  frames.stand_in_.resize(sizeof(dds_sequence_t));
  return frames;
}

void WireType::add_parts(const PortType& type, std::size_t record_offset) {
  for (const Field& field : type.fields) {
    if (field.shape == Field::Shape::single && field.record != nullptr) {
      add_parts(*field.record, record_offset + field.offset);
      continue;
    }
    const std::size_t bytes =
        field.shape == Field::Shape::list ? sizeof(dds_sequence_t) : field.capacity * field.stride;
    parts_.push_back({&field, record_offset, stand_in_.size()});
    emit_field(field, stand_in_.size(), operations_);
    stand_in_.resize(stand_in_.size() + (bytes + 7) / 8 * 8);
  }
}

void WireType::point_lists_at(const void* sample, bool filled) {
  for (const auto& [field, record_offset, stand_in_offset] : parts_) {
    if (field->shape != Field::Shape::list) continue;
    auto* record = static_cast<std::uint8_t*>(const_cast<void*>(sample)) + record_offset;
    const dds_sequence_t sequence{
        ._maximum = static_cast<std::uint32_t>(field->capacity),
        ._length = static_cast<std::uint32_t>(filled ? element_count(*field, record) : 0),
        ._buffer = record + field->offset,
        ._release = false};
    std::memcpy(&stand_in_[stand_in_offset], &sequence, sizeof(sequence));
  }
}

const void* WireType::pack(const void* sample) {
  point_lists_at(sample, true);
  for (const auto& [field, record_offset, stand_in_offset] : parts_) {
    if (field->shape == Field::Shape::list) continue;
    std::memcpy(&stand_in_[stand_in_offset],
                static_cast<const std::byte*>(sample) + record_offset + field->offset,
                field->capacity * field->stride);
  }
  return stand_in_.data();
}

void* WireType::receive_into(void* sample) {
  point_lists_at(sample, false);
  return stand_in_.data();
}

void WireType::unpack(void* sample) const {
  for (const auto& [field, record_offset, stand_in_offset] : parts_) {
    std::byte* record = static_cast<std::byte*>(sample) + record_offset;
    const std::byte* part = &stand_in_[stand_in_offset];
    if (field->shape == Field::Shape::list) {
      std::memcpy(record + field->size_offset, part + offsetof(dds_sequence_t, _length),
                  sizeof(std::uint32_t));
    } else {
      std::memcpy(record + field->offset, part, field->capacity * field->stride);
    }
  }
}

}  // namespace takt::dds
