"""Two pictures of a matrix of distances."""

import numpy as np

from strandline.contract.arrays import FloatArray, IntArray


def principal_coordinates(squared: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Gower (1966). The first two axes, shape (points, 2), and each one's share of the positive eigenvalues.

    Fst is a variance, so it stands for the square of a distance.
    """
    centred = squared - squared.mean(axis=0) - squared.mean(axis=1, keepdims=True) + squared.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    values, vectors = np.where(values > 1e-12, values, 0)[::-1], vectors[:, :-3:-1]
    # Either sign would do, so the point farthest out is put on the positive side.
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])
    return vectors * np.sqrt(values[:2]), values[:2] / (values.sum() or 1)


def neighbour_joining(distances: FloatArray) -> tuple[IntArray, FloatArray]:
    """Saitou and Nei (1987). Each node's parent and the length of its branch, which is never below 0.

    The points come first, and every later node has two earlier ones as children. The last, with the parent -1, is only
    a place to hang the tree from.
    """
    count, left = len(distances), distances.astype(float)
    parents, lengths, nodes = np.full(2 * count - 1, -1), np.zeros(2 * count - 1), list(range(count))
    for node in range(count, 2 * count - 1):
        outward = left.sum(axis=1) / max(1, len(nodes) - 2)
        criterion = left - outward - outward[:, None] + np.diag(np.full(len(nodes), np.inf))
        a, b = sorted(divmod(int(criterion.argmin()), len(nodes)))
        to_a = np.clip((left[a, b] + outward[a] - outward[b]) / 2, 0, max(left[a, b], 0))
        parents[[nodes[a], nodes[b]]], lengths[[nodes[a], nodes[b]]] = node, (to_a, max(left[a, b] - to_a, 0))
        left[a] = left[:, a] = (left[a] + left[b] - left[a, b]) / 2
        left, nodes[a] = np.delete(np.delete(left, b, axis=0), b, axis=1), node
        del nodes[b]
    return parents, lengths
