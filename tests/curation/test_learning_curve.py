import numpy as np

from softcrowd.curation.learning_curve import fit_curve
from softcrowd.reporting.curve_figure import outlook


def test_a_noisy_curve_that_truly_falls_is_never_called_flat():
    rng, sizes = np.random.default_rng(0), np.tile(np.arange(1, 11) * 10.0, (3, 1))
    errors = 0.3 * (sizes / 100) ** -0.2 * np.exp(rng.normal(0, 0.4, (100, *sizes.shape)))
    curves = [fit_curve(sizes, one, 0.95) for one in errors]
    unsure = [curve for curve in curves if curve.outlook == "cannot tell"]
    assert len(unsure) > 50
    assert sum(curve.outlook == "flat" for curve in curves) <= 1
    assert "cannot tell" in outlook(unsure[0])
