"""Another ONNX recogniser, as far as Nightgate can tell."""

import numpy as np
import onnx

from edge.bundle import sface
from edge.bundle.graph import GraphBuilder

WIDTH = 96


def other_recogniser(pipeline, path):
    """SFace inside, but it takes BGR from -1 to 1, and gives 96 values in another basis."""
    inner = sface.rebuild_float(onnx.load(pipeline.bundle.path("recogniser")))
    inner = onnx.compose.add_prefix(inner, "inner_")
    graph = GraphBuilder([1, 3, 112, 112])
    rgb = graph.add("Gather", [graph.input, np.array([2, 1, 0])], axis=1)
    scaled = graph.add("Mul", [graph.add("Add", [rgb, np.ones(1, "f")]), np.full(1, 127.5, "f")])
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(128, WIDTH)))[0].astype("f")
    model = graph.model([graph.add("MatMul", [inner.graph.output[0].name, basis])])
    inner.graph.node[0].input[0] = scaled
    *before, last = list(model.graph.node)
    nodes = [
        onnx.NodeProto.FromString(n.SerializeToString()) for n in (*before, *inner.graph.node, last)
    ]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    model.graph.initializer.extend(inner.graph.initializer)
    onnx.save(model, path)
    return path
