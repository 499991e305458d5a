"""Exports the tracker as it was profiled: inside its scan, the advanced indexing and the
increment that is its gradient run on the host, between transfers.

    python examples/tracker_on_host.py tracker.mlir
    croton run tracker.mlir --input tracker.inputs.npz --profile -O0    # as written
    croton run tracker.mlir --input tracker.inputs.npz --profile        # no transfer is left
"""

import argparse
from typing import Any

from export_workload import add_arguments, export_workload, frameworks

import croton


class TheanoWithHostIndexing(frameworks.Theano):  # type: ignore[misc]
    """Puts `croton.on_host` after each advanced index of a loss, before differentiating it.

    A model of one's own just writes `croton.on_host(every[videos, times, videos])`.
    """

    def __init__(self, required: bool = False) -> None:
        super().__init__()
        self.required = required
        self.marked: set[Any] = set()

    def grad(self, loss: Any, weights: Any) -> Any:
        cost, extra = loss(weights)
        for node in self.lib.gof.graph.io_toposort([], [cost]):
            for position, x in enumerate(node.inputs):
                is_indexed = x.owner and isinstance(x.owner.op, self.T.AdvancedSubtensor)
                if is_indexed and x not in self.marked:
                    self.marked.add(x)
                    node.inputs[position] = croton.on_host(x, self.required)
        return super().grad(lambda _: (cost, extra), weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    add_arguments(parser)
    parser.add_argument("--required", action="store_true", help="keep the indexing on the host")
    options = parser.parse_args()
    export_workload(TheanoWithHostIndexing(options.required), "tracker", options.size, options.path)


if __name__ == "__main__":
    main()
