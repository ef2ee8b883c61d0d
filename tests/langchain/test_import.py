import subprocess
import sys


def run(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_without_the_extra_the_error_says_what_to_install():
    done = run("import sys; sys.modules['langgraph'] = None; import stigmem_openclaw.langchain")
    assert "pip install '.[langchain]'" in done.stderr


def test_the_package_leaves_the_deprecated_history_unimported():
    done = run("import sys, stigmem_openclaw.langchain; print(*sys.modules)")
    loaded = done.stdout.split()
    assert "stigmem_openclaw.langchain.store" in loaded
    assert "stigmem_openclaw.langchain.history" not in loaded
    assert "langchain_core.runnables.history" not in loaded
