"""Setting up on machines unlike this one, with stand-ins for what they have or lack."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from hypertab.errors import InputError
from hypertab.models.openmp import explaining_missing_openmp

ROOT = Path(__file__).resolve().parents[1]
ON_DISK = "install --no-deps --no-index torch==2.13.0"
CPU_BUILD = "install --no-deps --retries 1 --timeout 15 --index-url file:///cpu torch==2.13.0+cpu"
FROM_PYPI = "install torch==2.13.0"
NO_LIBOMP = "XGBoost Library (libxgboost.dylib) could not be loaded.\n - libomp.dylib for Mac OSX"


@pytest.mark.parametrize(
    ("system", "works", "calls", "said"),
    [
        ("Linux", ON_DISK, [ON_DISK], ""),
        ("Linux", CPU_BUILD, [ON_DISK, CPU_BUILD], "200 MB"),
        ("Linux", FROM_PYPI, [ON_DISK, CPU_BUILD, FROM_PYPI], "3 GB"),
        ("Linux", "nothing", [ON_DISK, CPU_BUILD, FROM_PYPI], "3 GB"),
        ("Darwin", FROM_PYPI, [ON_DISK, FROM_PYPI], ""),
    ],
)
def test_the_lightest_torch_within_reach_is_taken(tmp_path, system, works, calls, said):
    for name, script in {
        "uname": f"echo {system}",
        "pip": f'echo "$*" >> calls; [ "$*" = "{works}" ]',
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TORCH_INDEX": "file:///cpu"}
    command = ["sh", ROOT / "install-torch.sh", tmp_path / "pip"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (tmp_path / "calls").read_text().splitlines() == calls
    assert (done.returncode == 0) == (works in calls)
    assert said in done.stdout and ("3 GB" in done.stdout) == (said == "3 GB")


def test_a_missing_libomp_is_named_with_its_cure():
    with pytest.raises(InputError, match="brew install libomp"), explaining_missing_openmp():
        raise ValueError(NO_LIBOMP)
    with pytest.raises(ValueError, match="another fault"), explaining_missing_openmp():
        raise ValueError("another fault")


def test_a_run_without_libomp_and_redirected_on_windows(tmp_path):
    (tmp_path / "xgboost.py").write_text(f"raise ValueError({NO_LIBOMP!r})")
    metadata = (ROOT / "sample_data/simulated_metadata.csv").read_text(encoding="utf-8")
    (tmp_path / "metadata.csv").write_text(metadata.replace("control", "β-case"), encoding="utf-8")
    command = [sys.executable, "-m", "hypertab", "evaluate", ROOT / "sample_data/simulated_counts.csv"]
    command += [
        "--metadata",
        "metadata.csv",
        "--target",
        "diagnosis",
        "--models",
        "xgboost,ridge",
        "--repeats",
        "1",
    ]
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}", "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [*command, "--jobs", "1", "--out", "run"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    for text in ("β-case", "XGBoost was left out", "libomp", "Ridge"):
        assert text in done.stdout.decode()
