from watcher.servers.redaction import Redaction

CONFIG = {
    "args": ["--password=opensesame", "--token", "pin", "/srv/notes"],
    "env": {"LOG_LEVEL": "info", "DATABASE": "orders-live"},
    "headers": {"Authorization": "Bearer letmein"},
}


def test_an_error_loses_whatever_the_server_was_given():
    said = "info: opensesame, pin and letmein are wrong for orders-live in /srv/notes (spinning, port 80)"
    assert Redaction(CONFIG, {"PORT": "80"}).in_error(said) == (
        "info: ***, *** and *** are wrong for *** in /srv/notes (spinning, port ${PORT})"
    )


def test_prose_keeps_short_words_that_happen_to_be_values():
    redaction = Redaction(CONFIG, {"COUNT": "1", "EMPTY": ""})
    assert redaction.in_prose("pin 1 row of orders-live") == "pin 1 row of ***"
