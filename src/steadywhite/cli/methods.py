"""steadywhite methods"""

from steadywhite.cli.terminal import print_table


def methods() -> None:
    """List the methods and their parameters.

    \b
    Examples:
      steadywhite methods
      steadywhite estimate photo.jpg --method general-gray-world:p=13,sigma=2
    """
    from steadywhite.estimators.plugins import plugins
    from steadywhite.estimators.registry import METHODS, make_estimator, parameters

    def defaults(name: str) -> str:
        estimator = make_estimator(name)
        values = {key: getattr(estimator, key) for key in parameters(type(estimator))}
        return ",".join(f"{key}={str(value).lower()}" for key, value in values.items())

    print_table(
        ("method", "idea", "parameters"),
        [(name, entry.summary, defaults(name)) for name, entry in METHODS.items()]
        + [(name, f"A plugin, from {plugin.source}", "") for name, plugin in plugins().items()],
    )
