"""The dashboard's own way to do what a message says to do in the terminal."""

import re

REWRITING_A_GRAPH = re.compile("`tobaccostream export .*` writes it again")
CHECK_AND_TEACH = "“Check and teach”"
REWORDED = {
    "with `tobaccostream train`": f"under {CHECK_AND_TEACH}",
    "(`tobaccostream train`)": f"under {CHECK_AND_TEACH}",
    "check with `tobaccostream audit`": f"check it under {CHECK_AND_TEACH}",
    "written by `tobaccostream train`": "that tobaccostream trained",
    "`tobaccostream audit` scores a result": f"To see how the model did on it, open it and use {CHECK_AND_TEACH}",
    "Check more with `tobaccostream audit`": "Check more cells",
    "Give it with --model": "Put that model's folder beside the result",
    "with `tobaccostream batch FOLDER`": "by giving their folder under “File or folder”",
    "use `tobaccostream batch`, or a boundary": "count the folder again and choose a batch, or give a boundary",
    "add --listen": "choose “Drone pushes to me”",
    "Use --record,": "Tick “Record the feed”,",
    "Say where it is with --footage": "Put it back, or give its new path",
    "Add to it with --more": "Draw more cells",
    "try --workers 1": "close other programs, and count it again",
    "with --classes, or merge them with --classes all": "under “Classes that are tobacco”, or type all there",
}


def reworded(message: str) -> str:
    for in_the_terminal, here in REWORDED.items():
        message = message.replace(in_the_terminal, here)
    return REWRITING_A_GRAPH.sub("Teach the model again, or choose another", message)
