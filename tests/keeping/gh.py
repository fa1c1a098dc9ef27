"""Stands in for `gh pr list` and `gh pr create`. Its first argument is the file that holds the pull requests."""

import json
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    file, _, command, *arguments = sys.argv[1:]
    options, known = dict(each[2:].split("=", 1) for each in arguments), json.loads(Path(file).read_text())
    if not os.environ.get("GH_TOKEN") or os.environ.get("GH_REPO") != "OWNER/shop":
        sys.exit("not logged in")
    if command == "list":
        found = [each for each in known if options["state"] in ("all", each["state"])]
        print(json.dumps([each for each in found if options.get("head") in (None, each["headRefName"])]))
    elif options["head"] == os.environ.get("REFUSED_BRANCH"):
        sys.exit("GitHub Actions is not permitted to create pull requests")
    else:
        known.append(options | {"headRefName": options["head"], "state": "open", "body": sys.stdin.read()})
        Path(file).write_text(json.dumps(known))
        print(f"https://example.com/pull/{len(known)}")
