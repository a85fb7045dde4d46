# Serves jobs as package protocol describes them, for ABX actions in Python.
import sys

sys.path = [folder for folder in sys.path if folder]  # not the working folder's modules

import io
import json
import os
import signal
import traceback

MEMORY_LIMIT = 256 << 20
MAX_LOG_LINES = 201  # the parent says that it cut the rest
SCRIPT = "hook"

os.environ.clear()  # a launcher may have added to it

# The protocol gets descriptors of its own, out of reach of print() and of subprocesses.
jobs = os.fdopen(os.dup(0), encoding="utf-8")
messages = os.fdopen(os.dup(1), "w", encoding="utf-8")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)


def send(**message):
    messages.write(json.dumps(message) + "\n")
    messages.flush()


class Log(io.TextIOBase):
    """Stands in for stdout or stderr. It lasts, since logging keeps hold of it."""

    lines = 0

    def __init__(self, level):
        self.level = level
        self.unended = ""

    def write(self, text):
        *ended, self.unended = (self.unended + text).split("\n")
        for line in ended:
            Log.lines += 1
            if Log.lines <= MAX_LOG_LINES:
                send(Log={"level": self.level, "message": line[:8192]})
        return len(text)

    def end_line(self):
        if self.unended:
            self.write("\n")


class Context:
    def getSecret(self, value):
        if not isinstance(value, str) or value.startswith("((secret:"):
            raise RuntimeError("context.getSecret: a hook is given no secrets")
        return value

    def request(self, *_args, **_options):
        raise RuntimeError("context.request calls Aria's API, which a hook here cannot")


class OutOfTime(BaseException):
    pass


def out_of_time(*_):
    raise OutOfTime


def set_timer(seconds):
    if hasattr(signal, "setitimer"):  # elsewhere the parent ends a slow script
        signal.signal(signal.SIGALRM, out_of_time)
        signal.setitimer(signal.ITIMER_REAL, seconds)


def encode(value):
    return json.dumps(value, default=lambda other: {"not JSON": type(other).__name__}, ensure_ascii=False)


def call(job):
    inputs = job["Input"]
    scope = {"__name__": "action"}
    exec(compile(job["Script"], SCRIPT, "exec"), scope)
    if not callable(scope.get(job["Entrypoint"])):
        return {"Failure": "it has no function %s(context, inputs)" % job["Entrypoint"]}
    returned = scope[job["Entrypoint"]](Context(), inputs)
    return {"Left": encode({key: inputs.get(key) for key in ("tags", "customProperties")}), "Returned": encode(returned)}


def failure(error):
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == SCRIPT]
    done = {"Failure": "%s: %s" % (type(error).__name__, error), "Line": lines[-1] if lines else 0}
    if isinstance(error, SyntaxError) and error.filename == SCRIPT:
        done.update(Failure="SyntaxError: " + error.msg, Line=error.lineno or 0)
    elif isinstance(error, (OutOfTime, MemoryError)):
        done.update(Limit="time" if isinstance(error, OutOfTime) else "memory", Spent=True)
    return done


def run(job):
    try:
        set_timer(job["Timeout"] / 1e9)
        try:
            return call(job)
        finally:
            set_timer(0)
    except BaseException as error:  # sys.exit() too
        return failure(error)


if sys.platform == "linux":
    import resource

    headroom = MEMORY_LIMIT + (16 << 20)  # for the interpreter itself
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(resource.RLIMIT_DATA, (headroom if hard < 0 else min(headroom, hard),) * 2)

logs = Log("log"), Log("warn")
send(Ready=True)
for text in jobs:
    sys.stdout, sys.stderr = logs
    Log.lines = 0
    result = run(json.loads(text))
    for log in logs:
        log.end_line()
    send(Done=result)
