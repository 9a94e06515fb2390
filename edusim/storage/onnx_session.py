"""A single-threaded ONNX Runtime session."""

import os
from collections.abc import Sequence

from edusim.errors import ModelError
from edusim.types import AnyArray, Float32Array

# Unless this is set before the import, ONNX Runtime stores a device identifier and sends telemetry to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

_LOG_LEVEL_FATAL = 4  # Errors of lower severity are raised as exceptions anyway.


class OnnxSession:
    """A thread-safe inference session that runs each call on the calling thread."""

    def __init__(self, onnx: bytes, output_names: Sequence[str] | None = None) -> None:
        # The key of external tensor data, which would be read from the working directory.
        if b"location" in onnx:
            raise ValueError("the ONNX graph stores tensors in another file, which is not allowed")
        onnxruntime.disable_telemetry_events()  # For a program that loaded it first.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would cache a memory plan for each input length.
        options.log_severity_level = _LOG_LEVEL_FATAL
        options.add_session_config_entry("session.load_model_format", "ONNX")
        # Its fallback prints to standard output, and the settings embedded in a model could name files to write.
        self._session = onnxruntime.InferenceSession(
            onnx, options, ["CPUExecutionProvider"], enable_fallback=False, read_config_from_model=False
        )
        self._output_names = output_names
        [self._input_name] = (node.name for node in self._session.get_inputs())

    def run(self, inputs: AnyArray) -> list[Float32Array]:
        """Return the outputs for the sequence `inputs`.

        Sequences are not batched: int8 quantization uses one scale per input, so results would depend on the batch.
        """
        try:
            return [output[0] for output in self._session.run(self._output_names, {self._input_name: inputs[None]})]
        except Exception as error:  # ONNX Runtime has no common exception class.
            if isinstance(error, MemoryError) or "alloc" in str(error):
                raise MemoryError from error
            raise make_network_error(str(error)) from error


def make_network_error(cause: str) -> ModelError:
    return ModelError(f"The model's network is damaged ({cause}). Restore the model from a copy or retrain it.")
