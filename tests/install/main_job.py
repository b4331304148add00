"""Run by scripts/check-packages in an environment with hyalo and pandas, and without pyarrow."""

import importlib.resources
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

import hyalo

assert importlib.util.find_spec("pyarrow") is None
assert Path(hyalo.__file__).is_relative_to(sys.prefix)
assert importlib.resources.files("hyalo").joinpath("py.typed").is_file()

if os.environ.get("HYALO_TEST_DATA"):
    path, target = Path(os.environ["HYALO_TEST_DATA"], "tables", "titanic.csv"), "Survived"
else:
    path, target = Path("orchard.csv"), "kind"
    hyalo.dataset("orchard").write(path)

frame = pd.read_csv(path)
X = frame.drop(columns=target)
tree = hyalo.DecisionTreeClassifier(max_depth=5).fit(X, frame[target])
tree.save("model.json")
output = subprocess.check_output([sys.argv[1], "predict", "model.json", path], text=True)
assert output.splitlines()[1:] == [str(label) for label in tree.predict(X)]
print(f"Python and the command agree on the {len(X)} rows of {path.name}.")
