"""The supervisor, with real shell processes as its children."""

import signal
import subprocess

import pytest

from pagefarm_core.process.supervisor import Supervisor


def shell(script):
    """Returns once the script has printed its first line."""
    process = subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE)
    with process.stdout:
        process.stdout.readline()
    return process


def test_a_child_that_ends_is_started_again():
    ended = []
    with Supervisor(grace=60) as supervisor:
        supervisor.keep(lambda: shell("exit 3"), ended.append)
        assert supervisor.watch(lambda: len(ended) == 2, seconds=60)
    assert [process.returncode for process in ended] == [3, 3]


def test_an_error_of_on_exit_stops_the_others_last_first():
    def refuse(_):
        raise LookupError

    order = []
    with pytest.raises(LookupError), Supervisor(grace=60, in_turn=True) as supervisor:
        for name in ("first", "second"):
            supervisor.keep(lambda: shell("echo; exec sleep 60"), lambda _, x=name: order.append(x))
        supervisor.keep(lambda: shell("exit 1"), refuse)
        supervisor.watch()
    assert order == ["second", "first"]


def test_a_child_that_outlasts_its_grace_is_killed():
    ended = []
    with Supervisor(grace=0.1) as supervisor:
        supervisor.keep(lambda: shell("trap '' TERM; echo; exec sleep 60"), ended.append)
        assert not supervisor.watch(seconds=0)
    assert [process.returncode for process in ended] == [-signal.SIGKILL]


def test_nothing_starts_once_it_is_stopping():
    started = []
    with Supervisor(grace=60) as supervisor:
        supervisor.stop()
        supervisor.keep(lambda: started.append(True), print)
        assert supervisor.watch()
    assert not started
