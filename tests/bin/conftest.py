import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = """
gcc -g crashes.c -o app -pthread; gcc crashes.c -o plain -pthread; g++ -g throws.cpp -o throws
gcc -g box.c -o box; gcc -g -shared -fPIC box.c -o libbox.so
"""


@pytest.fixture(scope="session")
def binaries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    shutil.copytree(Path(__file__).parent / "fixtures", folder, dirs_exist_ok=True)
    subprocess.run(["bash", "-ec", BUILD], cwd=folder, check=True)
    return folder


@pytest.fixture
def built(binaries, project):
    shutil.copytree(binaries, project, dirs_exist_ok=True)
