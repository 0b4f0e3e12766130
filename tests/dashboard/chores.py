"""Work for the tests of tasks. Their processes import this module, so it is kept light."""

import os
import time
from contextlib import suppress
from pathlib import Path

from tobaccostream.errors import InputError


def echo(channel, value):
    print("what a library prints must not reach the server as a report")
    for number in range(100):
        channel.report(number)
    return value, os.getpid()


def refuse(channel):
    raise InputError("There is nothing at rtsp://127.0.0.1/pw=hush.")


def crash(channel):
    os._exit(1)


def sleep(channel):
    try:
        channel.report(os.getpid())
        time.sleep(600)
    finally:
        Path("tidied").touch()


def lose_an_interrupt(channel):
    with suppress(KeyboardInterrupt):
        sleep(channel)
    for step in range(6000):
        channel.report(step)
        time.sleep(0.1)
