import functools

from gym_bandits.processes import sharing


def test_tasks_that_fail_in_a_worker_are_done_here_once():
    done = []
    with sharing(range(5), done.append, lambda _: functools.partial(int, "x"), 1) as workers:
        assert workers == 1
    assert sorted(done) == list(range(5))
