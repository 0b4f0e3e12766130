from argparse import Namespace

from tobaccostream.agronomy.assessment import is_audited_ground
from tobaccostream.outputs import wording
from tobaccostream.pipeline import auditing
from tobaccostream.support.storage import typed_path


def run(arguments: Namespace) -> int:
    survey = auditing.audit(arguments.result, arguments.footage, arguments.seed, arguments.more)
    record, sheet = survey.run.audit, auditing.sheet_of(typed_path(arguments.result))
    if survey.summary["audit"]:
        print(f"{wording.closing(survey.summary)}\n{wording.model_error(survey.summary)}")
    if not is_audited_ground(survey.run):
        found = f" They give {wording.audited(record['figures'])} plants on that ground." if record["figures"] else ""
        print(
            f"These cells were drawn before the boundary was changed.{found} To audit the ground as it is now, make a"
            " copy with `tobaccostream remap --out`, and audit that."
        )
    if blank := record["checked"].count(None):
        print(
            f"{blank:,} of the {len(record['cells']):,} cells drawn with seed {record['seed']} are to be checked. In"
            f" {sheet}, put under `checked` how many tobacco plants have their centre inside each picture's outline,"
            " in order from cell 1. Then run this again."
        )
    elif record["cells"][-1]["next_priority"]:
        print("For a narrower interval, draw further cells with --more.")
    return 0
