"""An ONNX graph under construction, with its matrices in 8 bits or in 32."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

INPUTS = ("input_ids", "token_type_ids", "attention_mask")
_FUSED = "com.microsoft"
_INT8 = 4  # The accuracy level at which MatMulNBits computes in whole numbers.


class OnnxGraph:
    def __init__(self, quantise: bool) -> None:
        self._quantise = quantise
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add an operation, and return the name of its result. An array becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def fused(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """One of ONNX Runtime's own operations, which do in one pass the work of several."""
        return self.node(operator, *inputs, domain=_FUSED, **attributes)

    def rows(self, table: Floats, indices: str) -> str:
        if not self._quantise:
            return self.node("Gather", table, indices)
        steps, scales = _rounded(table)
        found = self.node("Cast", self.node("Gather", steps, indices), to=TensorProto.FLOAT)
        return self.node("Mul", found, self.node("Gather", scales, indices))

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """`weight` has a row for each output, as PyTorch stores it.

        MatMulNBits rounds each token's values by themselves. The usual dynamic quantisation has
        one scale for a whole batch: it is faster, but errs six times as much, and makes a text's
        vector depend on its neighbours.
        """
        outputs, inputs = weight.shape
        block = math.gcd(inputs, 128)
        if not self._quantise or block < 32:
            return self.node("Add", self.node("MatMul", x, weight.T), bias)
        steps, scales = _rounded(weight.reshape(-1, block))
        unsigned = (steps.astype(np.int16) + 128).astype(np.uint8).reshape(outputs, -1, block)
        form = {"K": inputs, "N": outputs, "bits": 8, "block_size": block, "accuracy_level": _INT8}
        return self.fused("MatMulNBits", x, unsigned, scales.ravel(), "", "", bias, **form)

    def save(self, result: str, target: Path) -> None:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
            for name in INPUTS
        ]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "mykg", inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        # The onnx package defaults to a format that ONNX Runtime may not read yet.
        onnx.save_model(helper.make_model(graph, opset_imports=versions, ir_version=8), target)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _rounded(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers of 8 bits, and for each row the scale that turns them back."""
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / 127
    steps = matrix / scales
    return np.rint(steps, out=steps).astype(np.int8), scales.astype(np.float32)
