import json
import re
import sys

from playwright.sync_api import expect

from tests.rig.servers import row as hand_written
from tests.rig.skills import chinese, use_endpoint
from tests.rig.waiting import wait_for
from tests.rig.watcher import declare, make_profile
from watcher.desired import state

TRACKER = {
    "url": "https://mcp.example.com/mcp?key=hunter1",
    "headers": {"Authorization": "Bearer hunter2"},
    "note": "two\nlines",
    "reconnect": {"maxAttempts": 3},
}


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def settings(home):
    return {name: server.settings for name, server in state.load(home).servers.items()}


def test_a_server_from_adding_to_deleting_on_the_real_dsh(home, dsh, model, servers, page, visit):
    dsh.create_profile("web")
    use_endpoint(home, model)
    visit()
    dsh.web()
    server = servers.stdio()
    press(page, "Add server")
    page.get_by_label("Name", exact=True).fill("notes")
    page.get_by_label("Command").fill(sys.executable)
    for argument in server.args:
        press(page, "Add an argument")
        page.keyboard.insert_text(argument)
    page.keyboard.press("Enter")
    row = page.locator(".server")
    expect(row.locator("td")).to_contain_text(["notes", "Connected", "3"])

    row.locator(".disclosure").click()
    expect(page.locator(".tool-line code")).to_have_text(["echo", "fail", "slow"])
    page.locator("[data-key=echo] .disclosure").click()
    expect(page.locator(".parameters tbody tr").first).to_contain_text(re.compile("text.*string"))
    summary = page.locator(".tool-details > p")
    expect(summary).to_have_text(re.compile("^[^a-z]+$"))
    translated = summary.text_content()
    press(page, "Original")
    expect(summary).not_to_have_text(translated)
    assert chinese(summary.text_content()) == translated

    page.get_by_role("switch", name="Offer fail to the model").click()
    expect(row.locator(".number")).to_have_text("2 / 3")
    assert settings(home)["notes"]["tools"] == {"exclude": ["fail"]}

    before = set(server.pids)
    press(page, "Restart notes")
    expect(row).to_contain_text("Connecting")
    expect(row).to_contain_text("Connected")
    assert set(server.pids) - before

    press(page, "Test connection")
    expect(page.get_by_role("dialog")).to_contain_text("It answers, with 3 tools.")
    page.keyboard.press("Escape")

    page.get_by_role("switch", name="Use notes").click()
    expect(row).to_contain_text("Disabled")
    wait_for(lambda: not server.pids)
    press(page, "Delete notes")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("No servers yet")).to_be_visible()
    assert settings(home) == {}


def test_a_hand_written_row_is_adopted_after_its_diff(home, dsh, servers, page, visit):
    server = servers.stdio()
    dsh.create_profile("web")
    patch = dsh.write_patch("web", hand_written("mine", server.settings()))
    visit()
    dsh.web()
    expect(page.locator(".server")).to_contain_text(re.compile("hand-written.*Connected"))
    press(page, "Adopt mine")
    expect(page.locator(".diff .removed").filter(has_text="mcp-mine")).to_be_visible()
    assert settings(home) == {}
    press(page.get_by_role("dialog"), "Adopt")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_role("button", name="Edit mine")).to_be_enabled()
    assert settings(home)["mine"]["args"] == server.args and "mcp-mine" not in patch.read_text()


def test_editing_keeps_secrets_unseen_and_never_overwrites_a_newer_edit(home, page, visit):
    make_profile(home)
    declare(home, {"servers": {"tracker": TRACKER}})
    visit()
    press(page, "Edit tracker")
    expect(page.get_by_label("Value")).to_have_value("***")
    assert "hunter" not in page.content()
    page.get_by_text("More settings").click()
    page.get_by_label("Timeout of a call").fill("90s")
    declare(home, {"servers": {"other": {"command": "a"}}}, "other.yaml")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert settings(home)["tracker"] == TRACKER | {"timeout": "90s"}

    press(page, "Edit tracker")
    page.get_by_label("URL").fill("https://mine.example.com/mcp")
    newer = TRACKER | {"url": "https://newer.example.com/mcp"}
    declare(home, {"servers": {"tracker": newer}})
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed since you looked")
    expect(page.get_by_label("URL")).to_have_value("https://mine.example.com/mcp")
    assert settings(home)["tracker"] == newer


def test_emptying_a_list_in_the_form_removes_its_key(home, page, visit):
    make_profile(home)
    declare(home, {"servers": {"a": {"command": "b", "args": ["", "c", "d"], "projects": ["~/shop"]}}})
    visit()
    press(page, "Edit a")
    page.get_by_label("Command").fill("npx -y")
    page.get_by_label("Argument", exact=True).last.clear()
    page.get_by_text("More settings").click()
    press(page.get_by_role("group", name="Projects"), "Remove this line")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert settings(home)["a"] == {"command": "npx", "args": ["-y", "", "c"]}


def test_the_keyboard_alone_adds_and_switches_a_server(home, page, visit):
    make_profile(home)
    visit()
    page.get_by_role("button", name="Add server").press("Enter")
    page.keyboard.type("no spaces")
    for key in ("Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type('npx -y "@scope/some server" ~/notes\n')
    expect(page.get_by_role("alert")).to_contain_text("no spaces")
    page.get_by_label("Name", exact=True).fill("files")
    page.keyboard.press("Enter")

    switch = page.get_by_role("switch", name="Use files")
    expect(switch).to_be_checked()
    assert settings(home) == {"files": {"command": "npx", "args": ["-y", "@scope/some server", "~/notes"]}}
    switch.press("Space")
    expect(switch).not_to_be_checked()
    declare(home, {"servers": {"a-first": {"command": "<img src=x>"}}}, "more.yaml")
    expect(page.locator(".server").first).to_contain_text("<img src=x>")
    expect(switch).to_be_focused()


def test_import_previews_and_export_leaves_secrets_out(home, page, visit):
    pasted = {"My Files": {"command": "a", "env": {"API_TOKEN": "hunter2"}}, "unwanted": {"command": "b"}}
    visit()
    press(page, "Import")
    dialog = page.get_by_role("dialog")
    page.get_by_label("JSON").fill('{"mcpServers": {')
    expect(dialog.locator("p.bad")).to_be_visible()
    page.get_by_label("JSON").fill(json.dumps({"mcpServers": pasted}))
    expect(dialog.locator(".offers li").first).to_contain_text(re.compile("Renamed from.*holds a secret"))
    assert settings(home) == {}
    dialog.get_by_role("checkbox", name="unwanted").uncheck()
    press(dialog, "Import")
    expect(page.get_by_text("Imported 1 server.")).to_be_visible()
    assert list(settings(home).values()) == [pasted["My Files"]]

    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Download")
    (exported,) = json.loads(download.value.path().read_text())["mcpServers"].values()
    assert exported["command"] == "a" and exported["env"]["API_TOKEN"].startswith("${")


def test_a_long_list_is_paged_and_searched_whole(home, page, visit):
    declare(home, {"servers": {f"s{number}": {"command": "a"} for number in range(100)}})
    visit()
    expect(page.locator(".server")).to_have_count(40)
    page.keyboard.type("/s99")
    expect(page.locator(".server strong")).to_have_text(["s99"])
    page.get_by_role("searchbox").clear()
    press(page, "Show more (60 left)")
    expect(page.locator(".server")).to_have_count(100)
