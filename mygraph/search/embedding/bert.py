"""BERT's weights as an ONNX graph, without PyTorch (Devlin et al., 2019)."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto
from safetensors.numpy import load_file

from mygraph.search.embedding.graph import Floats, OnnxGraph


def can_convert(config: dict[str, Any]) -> bool:
    return bool(
        config.get("model_type") == "bert"
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def convert(config: dict[str, Any], weights: Path, target: Path, *, quantise: bool) -> None:
    """The graph gives a vector for each token or, from a classifier, logits for each text."""
    graph = OnnxGraph(quantise)
    bert = _Bert(graph, config, weights)
    states = bert.embeddings()
    mask = graph.node("Cast", "attention_mask", to=TensorProto.INT32)
    for number in range(config["num_hidden_layers"]):
        states = bert.layer(f"encoder.layer.{number}", states, mask)
    classifies = "BertForSequenceClassification" in (config.get("architectures") or ())
    graph.save(bert.logits(states) if classifies else states, target)


class _Bert:
    def __init__(self, graph: OnnxGraph, config: dict[str, Any], weights: Path) -> None:
        self._graph = graph
        self._heads = config["num_attention_heads"]
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._weights: dict[str, Floats] = {
            _plain(key): array.astype(np.float32, copy=False)
            for key, array in load_file(weights).items()
        }

    def embeddings(self) -> str:
        graph = self._graph
        words, kinds, places = (
            self._weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "token_type", "position")
        )
        length = graph.node("Shape", "input_ids", start=1)
        total = graph.node(
            "Add", graph.rows(words, "input_ids"), graph.node("Gather", kinds, "token_type_ids")
        )
        total = graph.node("Add", total, graph.node("Slice", places, np.zeros(1, np.int64), length))
        norm = self._pair("embeddings.LayerNorm")
        return graph.node("LayerNormalization", total, *norm, epsilon=self._epsilon)

    def layer(self, name: str, states: str, mask: str) -> str:
        graph = self._graph
        query, key, value = (
            graph.linear(states, *self._pair(f"{name}.attention.self.{part}"))
            for part in ("query", "key", "value")
        )
        mixed = graph.fused(
            "MultiHeadAttention", query, key, value, "", mask, num_heads=self._heads
        )
        states = self._residual(f"{name}.attention.output", mixed, states)
        wide = graph.linear(states, *self._pair(f"{name}.intermediate.dense"))
        return self._residual(f"{name}.output", graph.fused("Gelu", wide), states)

    def logits(self, states: str) -> str:
        """These two products are small, and decide the score, so they are never rounded."""
        graph = self._graph
        first = graph.node("Gather", states, np.array(0, np.int64), axis=1)
        pooled = graph.node("Gemm", first, *self._pair("pooler.dense"), transB=1)
        return graph.node("Gemm", graph.node("Tanh", pooled), *self._pair("classifier"), transB=1)

    def _residual(self, name: str, x: str, skipped: str) -> str:
        dense = self._graph.linear(x, *self._pair(f"{name}.dense"))
        norm = self._pair(f"{name}.LayerNorm")
        return self._graph.fused(
            "SkipLayerNormalization", dense, skipped, *norm, epsilon=self._epsilon
        )

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


def _plain(key: str) -> str:
    """A model with a head nests its encoder, and old checkpoints keep TensorFlow's names."""
    return key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")
