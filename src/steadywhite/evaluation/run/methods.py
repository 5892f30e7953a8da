"""A method as the jobs of a benchmark see it."""

from dataclasses import dataclass
from functools import cached_property

from steadywhite.errors import SteadywhiteError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.plugins import describe_failure
from steadywhite.evaluation.measurements import Problem
from steadywhite.pipeline.options import Settings


@dataclass(frozen=True)
class MethodUnderTest:
    """`label` is its name in the tables, and `key` its name in the cache, if it can have one."""

    label: str
    estimator: Estimator
    caution: str
    key: str | None

    @cached_property
    def settings(self) -> Settings:
        return Settings(method=self.estimator, caution=self.caution)

    def failure(self, error: Exception, file: str) -> Problem:
        cause = str(error) if isinstance(error, SteadywhiteError) else describe_failure(error)
        return Problem(cause, self.label, file)
