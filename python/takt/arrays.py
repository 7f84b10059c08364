"""Checks the arrays that users pass, on the host and on the GPU."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Shapes = tuple[tuple[int, ...], ...]


class DeviceArray(NamedTuple):
    pointer: tuple[int, bool]  # the address, and whether it holds float64
    rows: int
    stream: int | None  # on which it may still be being written
    owner: object  # keeps the memory alive


def wrong_shape(name: str, shape: tuple[int, ...], allowed: Shapes) -> ValueError:
    expected = " or ".join(str(each) for each in allowed)
    return ValueError(f"{name}: expected shape {expected}, but got {tuple(shape)}")


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_on_gpu(value: Any) -> bool:
    return bool(value.is_cuda) if is_tensor(value) else hasattr(value, "__cuda_array_interface__")


def to_host(value: Any) -> Array:
    if is_tensor(value):
        value = value.detach().cpu().double().numpy()
    return np.asarray(value, np.float64)


def host_array(name: str, value: Any, allowed: Shapes) -> Array:
    array = to_host(value)
    if array.shape not in allowed:
        raise wrong_shape(name, array.shape, allowed)
    return array


def device_array(name: str, value: Any, allowed: Shapes, device_id: int) -> DeviceArray:
    """Finds the memory of a PyTorch tensor, or of anything with the CUDA array interface."""
    if not is_on_gpu(value):
        raise ValueError(f"{name}: expected state and ref_traj both on the GPU, or neither")
    if value.shape not in allowed:
        raise wrong_shape(name, value.shape, allowed)
    if is_tensor(value):
        return _tensor(name, value, device_id)
    interface = value.__cuda_array_interface__
    if interface["typestr"] not in ("<f4", "<f8"):
        raise ValueError(f"{name}: expected float32 or float64, but got {interface['typestr']}")
    size = int(interface["typestr"][-1])
    dense = (value.shape[-1] * size, size)[-len(value.shape) :]
    if interface.get("strides") not in (None, dense):
        raise ValueError(f"{name}: expected a contiguous array")
    pointer = (interface["data"][0], size == 8)
    return DeviceArray(pointer, value.shape[0], interface.get("stream"), value)


def _tensor(name: str, tensor: Any, device_id: int) -> DeviceArray:
    """PyTorch's CUDA array interface is slow, and does not name the stream."""
    torch = sys.modules["torch"]
    if tensor.get_device() != device_id:
        raise ValueError(f"{name}: expected a tensor on cuda:{device_id}, not {tensor.device}")
    if tensor.dtype not in (torch.float32, torch.float64):
        raise ValueError(f"{name}: expected float32 or float64, but got {tensor.dtype}")
    tensor = tensor.contiguous()
    pointer = (tensor.data_ptr(), tensor.dtype is torch.float64)
    stream = torch.cuda.current_stream(device_id).cuda_stream
    return DeviceArray(pointer, tensor.shape[0], stream, tensor)
