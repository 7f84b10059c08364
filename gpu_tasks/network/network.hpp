#pragma once

#include <takt/device.hpp>

/// Small perceptrons: inputs, two hidden layers with ReLU, and linear outputs.
namespace takt::network {

inline constexpr int layer_count = 3;
inline constexpr int hidden = 64;
inline constexpr int max_inputs = 32;
inline constexpr int max_outputs = 16;

/// One row of `outputs` weights for each input, and then a row of biases.
struct Layer {
  int inputs;
  int outputs;
  int offset;  ///< Of the first weight, among the network's parameters.

  [[nodiscard]] constexpr int biases() const { return offset + inputs * outputs; }
  [[nodiscard]] constexpr int end() const { return biases() + outputs; }
};

struct Shape {
  int inputs;
  int outputs;

  [[nodiscard]] constexpr Layer layer(int index) const {
    const Layer first{inputs, hidden, 0};
    const Layer second{hidden, hidden, first.end()};
    return index == 0 ? first : index == 1 ? second : Layer{hidden, outputs, second.end()};
  }
  [[nodiscard]] constexpr int parameter_count() const { return layer(layer_count - 1).end(); }
};

namespace detail {

/// A width that is known at compile time lets the compiler vectorise the rows.
template <int Width, class T>
TAKT_HOST_DEVICE void hidden_layer(Layer layer, const T* parameters, const T* in, T (&out)[Width]) {
  for (int o = 0; o < Width; ++o) out[o] = parameters[layer.biases() + o];
  for (int i = 0; i < layer.inputs; ++i) {
    for (int o = 0; o < Width; ++o) out[o] += in[i] * parameters[layer.offset + i * Width + o];
  }
  for (T& value : out) value = value < T(0) ? T(0) : value;
}

}  // namespace detail

/// The network's outputs for one sample.
template <class T>
TAKT_HOST_DEVICE void evaluate(Shape shape, const T* parameters, const T* inputs, T* outputs) {
  T first[hidden];
  T second[hidden];
  detail::hidden_layer(shape.layer(0), parameters, inputs, first);
  detail::hidden_layer(shape.layer(1), parameters, first, second);
  const Layer last = shape.layer(2);
  for (int o = 0; o < last.outputs; ++o) {
    T sum = parameters[last.biases() + o];
    for (int i = 0; i < hidden; ++i)
      sum += second[i] * parameters[last.offset + i * last.outputs + o];
    outputs[o] = sum;
  }
}

}  // namespace takt::network
