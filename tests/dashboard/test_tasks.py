"""Each task has a process of its own, which ends with the server."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.conftest import wait_for
from tests.dashboard import chores
from tests.dashboard.conftest import has_ended
from tobaccostream.dashboard import tasks, worker

SERVER = """
import faulthandler, sys, time
faulthandler.dump_traceback_later(120, exit=True)  # so that the test is never left waiting for a line
sys.path.insert(0, sys.argv[1])
from tests.dashboard import chores
from tobaccostream.dashboard import tasks
tasks.start(chores.sleep, name="sleep").wait("state")
tasks.begin()
print("begun", flush=True)
time.sleep(120)
"""


def test_a_task_gives_its_last_state_and_its_result_from_another_process():
    large = os.urandom(1_000_000)
    task = tasks.start(chores.echo, large, name="echo")
    wait_for(lambda: not task.running)
    assert (task.state, task.result[0], task.error) == (99, large, None) and task.result[1] != os.getpid()


@pytest.mark.parametrize(
    ("work", "error"), [(chores.refuse, "There is nothing at rtsp://127.0.0.1/***."), (chores.crash, tasks.DIED)]
)
def test_a_task_that_fails_says_why(work, error):
    task = tasks.start(work, name="fail")
    wait_for(lambda: not task.running)
    assert task.error == error and task not in tasks.under_way()


@pytest.mark.parametrize("work", [chores.sleep, chores.lose_an_interrupt])
def test_the_same_task_starts_once_and_tidies_up_when_stopped(work):
    task = tasks.start(work, name="sleep", same=work.__name__)
    assert tasks.start(work, name="sleep", same=work.__name__) is task
    wait_for(lambda: "state" in task.reports)
    task.stop()
    wait_for(lambda: not task.running)
    assert task.error == worker.STOPPED and Path("tidied").exists()


def test_a_killed_server_leaves_no_process(spawn):
    server = spawn(sys.executable, "-c", SERVER, Path(__file__).parents[2], stdout=subprocess.PIPE)
    assert server.stdout.readline().strip() == b"begun"
    children = psutil.Process(server.pid).children(recursive=True)
    assert len(children) >= 2  # the task, and the spare
    server.kill()
    wait_for(lambda: all(map(has_ended, children)))
    assert Path("tidied").exists()
