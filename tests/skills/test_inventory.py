from tests.rig.skills import write_skill
from watcher.skills.inventory import Inventory


def test_an_event_reads_its_own_skill_and_no_other(home):
    paths = [write_skill(home.skills, name, "Old.") for name in "ab"]
    inventory = Inventory(home)
    inventory.refresh(everything=True)
    for name in "ab":
        write_skill(home.skills, name, f"New {name}.")

    assert inventory.update([paths[0], paths[1].with_name("notes.md")]) == ["New a."]
    assert sorted(inventory.summaries) == ["New a.", "Old."]
    inventory.refresh(everything=True)
    assert sorted(inventory.summaries) == ["New a.", "New b."]
