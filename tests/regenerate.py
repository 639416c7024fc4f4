"""`python -m tests.regenerate [GAME...]` rewrites the golden files and the docs' generated tables."""

import sys

from tests import api_tables, doc_tables
from tests.golden_files import golden_files
from tests.scenes import GAMES

if __name__ == "__main__":
    for name in sys.argv[1:] or GAMES:
        for path, text in golden_files(name).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text(), encoding="utf-8")
        (doc_tables.FOLDER / f"{name}.md").write_text(doc_tables.page(name), encoding="utf-8")
    doc_tables.TRAINING.write_text(doc_tables.training_page(), encoding="utf-8")
    api_tables.PAGE.write_text(api_tables.page(), encoding="utf-8")
