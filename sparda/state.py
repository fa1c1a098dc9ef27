"""Where the MCP runtime keeps what belongs to this machine. git ignores it all."""

from pathlib import Path

from sparda import writing

FOLDER = Path(".sparda", "mcp")
# Express 4 serves the files in a hidden folder, but no hidden file.
SECRET, CALLS, MEMORY, SAMPLES = (FOLDER / name for name in (".secret", "calls.jsonl", "memory.json", "samples.json"))
BACKUPS = FOLDER / "backup"
REPORT = FOLDER.parent / "report.html"


def ignoring(root: Path) -> dict[Path, bytes | None]:
    return {root / FOLDER / ".gitignore": b"*\n"}


def save(root: Path, file: Path, data: bytes) -> None:
    writing.apply(writing.needed(ignoring(root)) | {root / file: data}, root / FOLDER)
