"""An outside bot for the tests: program.py HABIT [ARGUMENT]. It misbehaves in seat 1, in one position in 40."""

import json
import os
import subprocess
import sys
import time

habit, argument = sys.argv[1], "".join(sys.argv[2:])
if habit == "slow-start":
    time.sleep(float(argument))
if habit == "family":  # it starts a child, tells both their ids, and ignores its input
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    with open(argument, "a") as file:  # noqa: PTH123
        print(os.getpid(), child.pid, file=file)
    time.sleep(600)

for line in sys.stdin:
    position = json.loads(line)
    answer = {"id": position["id"], "move": position["legal"][position["seed"] % len(position["legal"])]}
    if habit == "log":
        with open(argument, "a") as file:  # noqa: PTH123
            file.write(line)
    if habit == "chatty":
        print("thinking " * 2000, file=sys.stderr)
    if habit == "slow":
        time.sleep(float(argument))
    if position["seat"] == 1 and position["seed"] % 40 == 0:
        print("my last words", file=sys.stderr, flush=True)
        if habit == "orphan":  # its child keeps the pipes open
            subprocess.Popen(["sleep", "600"])
        if habit in ("crash", "orphan"):
            sys.exit(7)
        while habit in ("hang", "shout"):
            print("still here", file=sys.stderr) if habit == "shout" else time.sleep(1)
        while habit == "flood":
            sys.stdout.write("x" * 4096)
        if habit == "nonsense":
            print("hello")
        if habit == "illegal":
            answer["move"] = "R10"
        if habit == "wrong-id":
            answer["id"] = -1
    print(json.dumps(answer), flush=True)
