import subprocess
import sys
import tempfile

with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
    file.write('[{"text": "water"}]')
    file.flush()

    def todo(*words):
        return subprocess.run([sys.executable, "-B", "-m", "todo", file.name, *words], capture_output=True, text=True)

    for words in (["dust", "--priority", "low"], ["cook"], ["pay", "--priority", "high"]):
        assert todo("add", *words).returncode == 0, words
    assert todo("add", "nap", "--priority", "urgent").returncode != 0
    printed = todo("list").stdout
assert printed == "[high] pay\n[normal] water\n[normal] cook\n[low] dust\n", printed
print("All checks passed.")
