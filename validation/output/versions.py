"""The package versions that a page lists."""

from importlib.metadata import version

REPORTED_PACKAGES = ("conjucheck", "numpy", "scipy", "arviz")


def get_package_versions() -> dict[str, str]:
    """Return the installed versions, under keys such as "numpy_version"."""
    return {f"{name}_version": version(name) for name in REPORTED_PACKAGES}
