"""Writes a safetensors checkpoint as a quantized GGUF file, holding one quantized tensor in memory at a time."""

from pathlib import Path

import gguf
import numpy as np
from tqdm.auto import tqdm

from jb.models.backends.conversion_architectures import Architecture
from jb.models.backends.conversion_checkpoint import Checkpoint, convert_to_float32

MAX_BLOCK_COUNT = 128
ROWS_PER_CHUNK = 256
UNQUANTIZED_PREFIXES = ("position_embd", "token_types", "cls")


def write_gguf(path: Path, checkpoint: Checkpoint, architecture: Architecture) -> None:
    """Convert `checkpoint` to a GGUF file at `path`, with the architecture's extra files in the same directory."""
    writer = gguf.GGUFWriter(path, architecture.gguf_name)
    writer.add_name(checkpoint.repository)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{architecture.quantization}"])
    architecture.write_metadata(writer, checkpoint)
    name_map = gguf.TensorNameMap(gguf.MODEL_ARCH[architecture.gguf_name.upper()], MAX_BLOCK_COUNT)
    tensor_types = []
    for source_name, tensor in architecture.iterate_tensors(checkpoint):
        name = name_map.get_name(source_name, try_suffixes=(".weight", ".bias")) or source_name
        tensor_type = _select_tensor_type(name, tensor, architecture.quantization)
        byte_shape = gguf.quant_shape_to_byte_shape(tensor.shape, tensor_type)
        writer.add_tensor_info(name, byte_shape, np.dtype(np.uint8), int(np.prod(byte_shape)), tensor_type)
        tensor_types.append(tensor_type)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        progress = tqdm(tensor_types, desc="Converting", unit=" tensors", leave=False, disable=None)
        for tensor_type, (_, tensor) in zip(progress, architecture.iterate_tensors(checkpoint), strict=True):
            writer.write_tensor_data(_quantize_tensor(tensor, tensor_type))
    finally:
        writer.close()
    if architecture.write_extra_files:
        architecture.write_extra_files(path.parent, checkpoint)


def _select_tensor_type(name: str, tensor: np.ndarray, quantization: str) -> gguf.GGMLQuantizationType:
    if tensor.ndim != 2 or name.startswith(UNQUANTIZED_PREFIXES):
        return gguf.GGMLQuantizationType.F32
    if name.startswith(("token_embd", "output.")):  # 4-bit rounding costs the most accuracy in these
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType[quantization]


def _quantize_tensor(tensor: np.ndarray, tensor_type: gguf.GGMLQuantizationType) -> np.ndarray:
    if tensor_type == gguf.GGMLQuantizationType.F32:
        return convert_to_float32(tensor)
    quantized = np.empty(gguf.quant_shape_to_byte_shape(tensor.shape, tensor_type), np.uint8)
    for start in range(0, len(tensor), ROWS_PER_CHUNK):
        rows = slice(start, start + ROWS_PER_CHUNK)
        quantized[rows] = gguf.quantize(convert_to_float32(tensor[rows]), tensor_type).view(np.uint8)
    return quantized
