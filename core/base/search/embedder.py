"""Turns text into vectors, with a sentence-transformers model in ONNX form. It belongs in the worker."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from core.base.search.bm25 import Floats
from core.base.search.search_processes import SETTING
from core.base.system.model_files import model_folder
from core.base.system.refusal import Refusal

MOST_TOKENS = 128
TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


def find(name: str) -> Path:
    """The model's folder. Of one on the hub, the quantised form is taken if there is one."""
    if Path(name).expanduser().is_dir():
        return model_folder(name, SETTING, [TOKENIZER]).resolve()
    try:
        return model_folder(name, SETTING, [TOKENIZER, WEIGHTS[0]])
    except Refusal:
        return model_folder(name, SETTING, [TOKENIZER, WEIGHTS[1]])


class Embedder:
    def __init__(self, folder: Path, most_tokens: int = MOST_TOKENS) -> None:
        weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
        if weights is None:
            raise Refusal(f"{folder} has no model.onnx: set {SETTING} to a sentence model in ONNX form.")
        try:
            self._load(weights, folder / TOKENIZER, most_tokens)
        except Exception as error:  # both libraries raise bare exceptions
            cause = " ".join(str(error).split())[:200]
            raise Refusal(f"The model in {folder} cannot be used ({cause}): set {SETTING} to another.") from None

    def embed(self, text: str) -> Floats:
        """One text at a time: padding a batch costs more than it saves, and moves a quantised model's results."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        vector = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)

    def packed(self, texts: list[str]) -> bytes:
        """A byte for each number. The scale is dropped, since only directions are compared."""
        vectors = {text: self.embed(text) for text in set(texts)}
        scaled = (vectors[text] * 127 / (np.abs(vectors[text]).max() or 1) for text in texts)
        return b"".join(vector.round().astype(np.int8).tobytes() for vector in scaled)

    def _load(self, weights: Path, tokenizer: Path, most_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(most_tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.dimensions = len(self.embed("a trial"))
        self.stamp = _digest(weights) + _digest(tokenizer)
        """From its files, since a name or a folder may come to hold another model."""


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:8]
