"""Why a run ends before its work is done. Each of these can be resumed."""

STOPPED, FAILED, PAUSED = "stopped", "failed", "paused"
# All that a summary says of a halt: the details may quote a model.
CAUSES = {
    "tokens": (STOPPED, "the budget of tokens is spent: resume with a larger --tokens"),
    "time": (STOPPED, "the budget of time is spent: resume with a larger --minutes"),
    "limit": (STOPPED, "a provider's limit was reached: resume later"),
    "provider": (FAILED, "a provider or an agent's command refused, or gave no answer"),
    "answer": (FAILED, "a model gave no usable answer"),
    "branch": (FAILED, "the run's branch is checked out, or was moved"),
    "setup": (FAILED, "something that the run needs is missing or invalid"),
    "internal": (FAILED, "an internal error, which is a bug in Timeless"),
    "turn": (PAUSED, "it is another role's turn"),
}


class Halt(Exception):
    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(detail)
        self.cause, self.state = cause, CAUSES[cause][0]
