"""The registry of metrics."""

from edusim.errors import InputError
from edusim.metrics.badger import Badger
from edusim.metrics.base import Metric
from edusim.metrics.bleu import Bleu
from edusim.metrics.chrf import Chrf
from edusim.metrics.maxsim import Maxsim
from edusim.metrics.meteor import ContentMeteor, Meteor
from edusim.metrics.nist import Nist
from edusim.metrics.sepia import Sepia
from edusim.metrics.ter import Ter
from edusim.metrics.terp import Terp

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (Bleu(), Nist(), Ter(), Terp(), Meteor(), Badger(), Maxsim(), Sepia(), Chrf(), ContentMeteor())
}


def get_metric(name: str) -> Metric:
    """Return the metric that is registered as `name`.

    Args:
        name: A key of `METRICS`, in any letter case.

    Returns:
        The shared instance of the metric.

    Raises:
        InputError: `name` is not a key of `METRICS`.

    Example:
        >>> get_metric("chrF").perfect_score
        100.0
    """
    if not isinstance(name, str) or name.lower() not in METRICS:
        raise InputError(f"There is no metric {name!r}. Choose one of: {', '.join(METRICS)}.")
    return METRICS[name.lower()]
