"""The script that starts a worker, under any Python from 3.10 on that has PyMC 5.3 or later.

Its arguments are the file descriptors for requests and for replies.
"""

import importlib.util
import sys
from pathlib import Path


def register_package() -> None:
    """Make `pymc_models` importable by its location, and take this directory off the import path.

    The package's parent directory must not go on the path, as it may hold another PyMC.
    """
    script_directory = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != script_directory]
    init_file = script_directory.parent / "__init__.py"
    spec = importlib.util.spec_from_file_location("pymc_models", init_file)
    assert spec is not None
    sys.modules["pymc_models"] = importlib.util.module_from_spec(spec)


if __name__ == "__main__":
    register_package()
    from pymc_models.worker.server import serve_requests

    request_descriptor, reply_descriptor = map(int, sys.argv[1:])
    del sys.argv[1:]
    serve_requests(request_descriptor, reply_descriptor)
