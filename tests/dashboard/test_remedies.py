"""No message that the dashboard can show sends its user to the terminal."""

import ast
import re
from pathlib import Path

import tobaccostream
from tobaccostream.dashboard.remedies import reworded

PACKAGE = Path(tobaccostream.__file__).parent
OF_THE_TERMINAL = re.compile(r"(?<![\w-])--[a-z]{2,}|`tobaccostream \w+")
NEVER_SHOWN = ("cli.py", "commands/", "dashboard/remedies.py")
# The dashboard cannot get these: it gives neither a name to write to, nor an architecture.
INSTALLING = "pip install"  # which only a terminal can do
UNREACHED = ("Give another name with --out", "Give another folder, or --resume", "Give --arch to train")


def messages(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return [text for text in texts if isinstance(text, str) and " " in text]


def test_each_flag_and_command_in_a_message_has_the_dashboards_own_words():
    paths = [path for path in PACKAGE.rglob("*.py") if not path.relative_to(PACKAGE).as_posix().startswith(NEVER_SHOWN)]
    said = [
        text for path in paths for text in messages(path) if not any(each in text for each in (INSTALLING, *UNREACHED))
    ]
    assert sum(bool(OF_THE_TERMINAL.search(text)) for text in said) > 5
    assert [text for text in map(reworded, said) if OF_THE_TERMINAL.search(text)] == []
