"""The six classes of failure."""

from watcher.core.language import later

UNKNOWN = "unknown"
EXPLANATIONS = {
    "network": later("The server could not be reached, or did not answer in time."),
    "auth": later("The server refused the credentials: they are missing, wrong or expired."),
    "params": later("The model asked for something that the tool does not accept."),
    "server": later("The server failed or was overloaded, or its answer was malformed."),
    "cancelled": later("The call was interrupted or turned down before it finished."),
    UNKNOWN: later("The error names no known cause, or the result was lost in a crash."),
}
