"""Distillation of the bundled static subword embeddings from all-MiniLM-L6-v2."""

import numpy as np
import safetensors.numpy
import torch
from transformers import AutoModel, AutoTokenizer

from edusim.storage.model_directory import Artifacts

_BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_DIMENSION_COUNT = 192


@torch.inference_mode()
def distil_embeddings() -> Artifacts:
    """Encode each subword in isolation, reduce the vectors by PCA, and return them quantised to int8."""
    tokenizer = AutoTokenizer.from_pretrained(_BASE_MODEL)
    model = AutoModel.from_pretrained(_BASE_MODEL).eval()
    rows = [[tokenizer.cls_token_id, index, tokenizer.sep_token_id] for index in range(tokenizer.vocab_size)]
    means = torch.cat([model(batch).last_hidden_state.mean(1) for batch in torch.tensor(rows).split(512)])
    states = torch.nn.functional.normalize(means).numpy()
    states -= states.mean(0)
    vectors = states @ np.linalg.eigh(states.T @ states)[1][:, -_DIMENSION_COUNT:]
    table = np.round(127 * vectors / np.abs(vectors).max(1, keepdims=True)).astype(np.int8, order="C")
    return {
        "vectors.safetensors": safetensors.numpy.save({"vectors": table}),
        "wordpieces.json": tokenizer.backend_tokenizer.to_str().encode(),
    }
