"""Export of a trained network as an int8 ONNX graph."""

import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from edusim.types import AnyArray


class _ExportedModule(nn.Module):
    def __init__(self, network: nn.Module, function: Callable[[Tensor], Sequence[Tensor]]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.function(inputs))


def export_onnx(
    network: nn.Module,
    function: Callable[[Tensor], Sequence[Tensor]],
    sample_input: AnyArray,
    output_names: Sequence[str],
) -> bytes:
    """Trace `function`, which uses the parameters of `network`, on the one sequence `sample_input`."""
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings():
        # The tracing exporter is deprecated, but ONNX Runtime fuses more of its graph than the newer one's.
        warnings.simplefilter("ignore", DeprecationWarning)
        float_path, int8_path = Path(directory) / "float.onnx", Path(directory) / "int8.onnx"
        torch.onnx.export(
            _ExportedModule(network, function).eval(),
            (torch.from_numpy(sample_input[None]),),
            str(float_path),
            input_names=["inputs"],
            output_names=list(output_names),
            dynamic_axes={name: {1: f"{name}_length"} for name in ("inputs", *output_names)},
            opset_version=17,
            dynamo=False,
        )
        graph = onnx.load(float_path).graph
        matrices = {tensor.name for tensor in graph.initializer if len(tensor.dims) == 2}
        nodes = [node.name for node in graph.node if node.op_type == "MatMul" and node.input[1] in matrices]
        # Seven bits: with eight, the products overflow on processors that lack VNNI.
        quantize_dynamic(
            float_path,
            int8_path,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            nodes_to_quantize=nodes,
        )
        return _compress_position_tables(onnx.load(int8_path)).SerializeToString()


def _compress_position_tables(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store the three-dimensional weights as float16. ONNX Runtime folds the casts when it loads the graph."""
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 3 and tensor.data_type == onnx.TensorProto.FLOAT:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, f"{name}.float16"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    return model
