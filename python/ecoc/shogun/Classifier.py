"""Stands for Shogun 2's `shogun.Classifier`, which exports everything."""

from ecoc.shogun import *  # noqa: F403
from ecoc.shogun import __all__ as __all__
from ecoc.shogun._scope import missing_name as __getattr__  # noqa: F401
