from watcher.servers.backoff import Backoff


def test_pauses_double_up_to_the_longest():
    backoff, now, pauses = Backoff(30, 100), 0, []
    assert backoff.wait("a", now) == 0
    for _ in range(4):
        backoff.tried("a", now)
        pauses.append(backoff.wait("a", now))
        now += pauses[-1]
    assert pauses == [30, 60, 100, 100]
    assert backoff.wait("a", now) == 0


def test_flapping_does_not_shorten_the_first_pause():
    backoff = Backoff(30, 300)
    backoff.tried("a", 0)
    backoff.keep([], 10)
    assert backoff.wait("a", 10) == 20


def test_what_is_well_again_starts_afresh():
    backoff = Backoff(30, 300)
    for key in "aabb":
        backoff.tried(key, 0)
    backoff.keep(["b"], 40)
    assert (backoff.wait("a", 40), backoff.wait("b", 40)) == (0, 20)


def test_a_clock_set_back_costs_one_pause():
    backoff = Backoff(30, 300)
    backoff.tried("a", 10_000)
    assert (backoff.wait("a", 0), backoff.wait("a", 30)) == (30, 0)
