"""Runs the benchmarks named on the command line, or all of them, and prints a Markdown table."""

import subprocess
import sys
from pathlib import Path

modules = sorted(Path(__file__).parent.glob("*.py"))
topics = sys.argv[1:] or [module.stem for module in modules if "\ndef run(" in module.read_text()]

print(
    "| Task | hepsift, s | Peer | Peer, s | Ratio | Target |\n|---|--:|---|--:|--:|--:|", flush=True
)
# A process for each, so that no benchmark inherits another's threads, imports or memory.
code = "import sys, benchmarks.harness as harness; harness.print_rows(sys.argv[1])"
failed = [
    topic for topic in topics if subprocess.run([sys.executable, "-c", code, topic]).returncode
]
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
