"""Ridge Poisson regression of counts against an exposure."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import PoissonRegressor

from pipefail_assets.models.history import Floats


def fit_ridge_poisson(
    design: Floats | sparse.csr_array,
    failures: Floats,
    exposure: Floats,
    ridge: float,
    narrower: PoissonRegressor | None = None,
) -> PoissonRegressor:
    """`ridge` is the precision of each coefficient's prior, so more failures outweigh it.

    A `narrower` fit, of the design's first columns, is a quicker start.
    """
    regression = PoissonRegressor(alpha=ridge / exposure.sum(), solver="newton-cholesky", tol=1e-6)
    if narrower:
        regression.warm_start, regression.intercept_ = True, narrower.intercept_
        regression.coef_ = np.pad(narrower.coef_, (0, design.shape[1] - len(narrower.coef_)))
    return regression.fit(design, failures / exposure, sample_weight=exposure)
