from pathlib import Path

from dashboards.generator import files

for name, text in files().items():
    (Path(__file__).parents[1] / name).write_text(text, "utf-8")
