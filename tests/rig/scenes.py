"""Set-ups that many tests begin with."""

from tests.rig.watcher import declare
from watcher.core import files
from watcher.operations import reconciling


def prepare(dsh, declared, profile="web"):
    """A mounted profile with these servers. However busy the machine, DSH's start will wait for them."""
    dsh.create_profile(profile)
    files.write(dsh.home.config, "start_deadline: 100s\n")
    declare(dsh.home, {"servers": declared})
    assert not reconciling.apply(dsh.home, "command").problems


def running(dsh, declared, **options):
    """`dsh web`, once it has tried each of these servers."""
    prepare(dsh, declared)
    return dsh.web(**options)
