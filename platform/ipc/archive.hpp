#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <takt/error.hpp>
#include <type_traits>
#include <vector>

namespace takt::ipc {

/// Turns values into bytes and back, between processes of one build on one host. It takes what is
/// trivially copyable, strings, vectors, pairs, and any `T` whose namespace has a
/// `void members(Archive&, T&)` that passes it each member. That one function serves both ways.
class Archive {
 public:
  template <class T>
  static std::vector<std::byte> pack(T value) {
    Archive archive;
    archive(value);
    return std::move(archive.packed_);
  }

  /// Nothing if the bytes are too few or too many.
  template <class T>
  static std::optional<T> unpack(std::span<const std::byte> bytes) {
    Archive archive;
    archive.unread_ = bytes;
    std::optional<T> value(std::in_place);
    archive(*value);
    if (archive.short_ || !archive.unread_->empty()) value.reset();
    return value;
  }

  template <class... T>
  void operator()(T&... values) {
    (transfer(values), ...);
  }

 private:
  template <class T>
  void transfer(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      transfer_bytes(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      transfer(size);
      if (unread_ && size > unread_->size()) short_ = true;
      value.resize(short_ ? 0 : size);
      for (auto& item : value) transfer(item);
    } else {
      members(*this, value);
    }
  }

  template <class First, class Second>
  void transfer(std::pair<First, Second>& value) {
    (*this)(value.first, value.second);
  }

  void transfer(Diagnostic& value) {
    (*this)(value.severity, value.where.file, value.where.line, value.where.element, value.message);
  }

  void transfer_bytes(std::span<std::byte> bytes) {
    if (!unread_) {
      packed_.insert(packed_.end(), bytes.begin(), bytes.end());
    } else if (bytes.size() > unread_->size()) {
      short_ = true;
    } else {
      std::memcpy(bytes.data(), unread_->data(), bytes.size());
      unread_ = unread_->subspan(bytes.size());
    }
  }

  std::vector<std::byte> packed_;
  std::optional<std::span<const std::byte>> unread_;  ///< Nothing: it packs.
  bool short_ = false;
};

}  // namespace takt::ipc
