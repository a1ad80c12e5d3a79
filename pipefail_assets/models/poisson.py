"""Ridge Poisson regression of counts against an exposure."""

from scipy import sparse
from sklearn.linear_model import PoissonRegressor

from pipefail_assets.models.history import Floats


def fit_ridge_poisson(
    design: Floats | sparse.csr_array, failures: Floats, exposure: Floats, ridge: float
) -> PoissonRegressor:
    """`ridge` is the precision of each coefficient's prior, so more failures outweigh it."""
    regression = PoissonRegressor(alpha=ridge / exposure.sum(), solver="newton-cholesky", tol=1e-6)
    return regression.fit(design, failures / exposure, sample_weight=exposure)
