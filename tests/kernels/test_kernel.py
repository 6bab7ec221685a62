import os
import subprocess
import sys

SCRIPT = """
from truegauge.detectors.kernel import kernel, on_first_compile

@kernel
def double(number):
    return 2 * number

with on_first_compile(lambda: print("compiling")):
    print(double(2), double(0.5))
"""


def printed(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stdout


def test_compiling_is_told_once_and_loading_from_the_cache_is_not(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    assert printed(script) == "compiling\n4 1.0\n"
    assert printed(script) == "4 1.0\n"


def test_kernels_run_with_no_folder_to_cache_in(tmp_path):
    script, blocked = tmp_path / "script.py", tmp_path / "__pycache__"
    script.write_text(SCRIPT)
    blocked.write_text("A file in the folder's place stops even root.")
    nowhere = {"XDG_CACHE_HOME": str(blocked), "HOME": str(blocked), "NUMBA_CACHE_DIR": str(blocked)}
    assert printed(script, **nowhere) == "compiling\n4 1.0\n"
