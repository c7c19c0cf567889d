"""Groups of claims that link more to each other than to the rest, and names for them."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
from scipy.sparse import csr_matrix

from mygraph.core.errors import install_hint
from mygraph.core.printing import one_line
from mygraph.core.records import Node
from mygraph.core.vocabulary import NAME_TYPES
from mygraph.reports.analytics.network import SEED, Network

log = logging.getLogger(__name__)

# NetworkX's Louvain takes a second at this many linked nodes, and minutes at 100,000.
MEDIUM = 3000
LOUVAIN = "Louvain"
_NAME_LENGTH = 48


def communities(network: Network) -> tuple[list[list[int]], str]:
    """The linked nodes in groups, largest first, by Louvain's method (Blondel and others, 2008).

    Also says how they were found.
    """
    linked = np.flatnonzero(network.degree)
    labels, method = _labels(network.only(linked)) if len(linked) else ([], LOUVAIN)
    groups = defaultdict(list)
    for number, label in zip(linked.tolist(), labels, strict=True):
        groups[label].append(number)
    return sorted(groups.values(), key=lambda group: (-len(group), group[0])), method


def _labels(network: Network) -> tuple[list[int], str]:
    if len(network) > MEDIUM and find_spec("sknetwork"):
        from sknetwork.clustering import Louvain

        louvain = Louvain(random_state=SEED, return_probs=False, return_aggregate=False)
        labels = louvain.fit_predict(csr_matrix(network.undirected))
        return labels.tolist(), "Louvain, on sparse matrices"

    from networkx import community

    graph = network.to_networkx()
    if len(network) <= MEDIUM:
        groups, method = community.louvain_communities(graph, seed=SEED), LOUVAIN
    else:
        log.warning("Communities are rough at this size without %s", install_hint("large"))
        groups = list(community.fast_label_propagation_communities(graph, seed=SEED))
        method = "estimated by label propagation"
    label_of = {number: label for label, group in enumerate(groups) for number in group}
    return [label_of[number] for number in range(len(network))], method


def name_of(members: Sequence[Node]) -> str:
    """A group's leading topics and other names; failing those, its leading claim.

    `members` come with the best connected first.
    """
    names = [node for node in members[:12] if node.type in NAME_TYPES]
    # A group is about its subjects more than about who was there or what was cited.
    leading = [node for node in names if node.type not in ("person", "reference")] or names
    first, *others = dict.fromkeys(one_line(n.label or n.id) for n in leading or members[:1])
    name = one_line(first, _NAME_LENGTH)
    for other in others[:2]:
        if len(name) + len(other) > _NAME_LENGTH:
            break
        name += f" · {other}"
    return name
