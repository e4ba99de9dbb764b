FAILED = 1
WRONG_USAGE = 2
STOPPED = 75


class Failure(Exception):
    """Ends this host with a status, and a message for the job's page."""

    def __init__(self, message: str, status: int = FAILED) -> None:
        super().__init__(message)
        self.status = status


def stopped() -> Failure:
    return Failure("stopped early; start the same job again to finish", STOPPED)
