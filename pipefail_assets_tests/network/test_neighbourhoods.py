from itertools import chain

import numpy as np

from pipefail_assets.network.neighbourhoods import neighbourhoods
from pipefail_assets_tests.models.histories import history_of


def nearness(kind, **columns):
    count = len(next(iter(columns.values())))
    pipes = history_of(2020, 2010, install_year=[1950] * count, **columns).pipes
    members = dict(chain(*neighbourhoods(pipes)))[kind]
    return (members @ members.T).toarray()


def test_nearness_falls_with_distance_and_a_stray_point_costs_nothing():
    near = nearness(
        "150 m", x=[10.0, 40, 160, 500, 1e15, np.nan], y=[-10.0, -10, -10, -10, 0, np.nan]
    )
    np.testing.assert_allclose(near.diagonal(), [1, 1, 1, 1, 1, 0], rtol=1e-6)
    assert 1 > near[0, 1] > near[0, 2] > 0
    assert not near[0, 3:].any()


def test_nearness_falls_with_steps_along_the_network():
    nodes = np.arange(1, 402, dtype=np.uint64)
    for steps in (2, 8):
        near = nearness(f"{steps} steps", from_node=nodes[:-1], to_node=nodes[1:])
        by_distance = [near.diagonal(apart).mean() for apart in (0, 1, steps, 2 * steps)]
        assert by_distance[0] > by_distance[1] > by_distance[2] > by_distance[3] == 0


def test_pipes_without_a_street_are_not_each_others_neighbours():
    near = nearness("street", street_id=np.array([5, 5, 0, 0], np.uint64))
    assert near.tolist() == [[1, 1, 0, 0], [1, 1, 0, 0], [0] * 4, [0] * 4]
