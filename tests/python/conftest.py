import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=12,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def seeded_peers():
    """Without a random_state, scikit-learn draws from NumPy's global generator."""
    np.random.seed(0)


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("HYALO_TEST_DATA"):
        pytest.skip("HYALO_TEST_DATA is not set")
    return Path(os.environ["HYALO_TEST_DATA"])


@pytest.fixture(scope="session")
def command():
    """Run the command, giving its output, parsed if it is JSON."""
    path = os.environ.get("HYALO_COMMAND", Path(__file__).parents[2] / "build" / "hyalo")

    def run(*arguments):
        output = subprocess.check_output([path, *map(str, arguments), "--quiet"], text=True)
        return json.loads(output) if "--json" in arguments else output

    return run


@pytest.fixture(scope="session")
def orchard(tmp_path_factory, command):
    path = tmp_path_factory.mktemp("data") / "orchard.csv"
    command("dataset", "orchard", "-o", path)
    return path
