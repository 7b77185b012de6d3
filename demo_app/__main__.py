"""`python -m demo_app`: serve the app until Ctrl-C."""

import argparse
import json
import threading
from contextlib import suppress
from pathlib import Path

from . import serve, variants
from .app.sample_data import DEMO_EMAIL, DEMO_PASSWORD


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m demo_app", description="Serve Fernway, the demo app.")
    parser.add_argument("variant", nargs="*", help="variants to apply (default: none, the healthy app)")
    parser.add_argument("--port", type=int, default=4173, help="default: %(default)s; 0 picks a free one")
    parser.add_argument("--storage-state", type=Path, metavar="FILE", help="write a signed-in storage state there")
    parser.add_argument("--list", action="store_true", help="list the variants and exit")
    options = parser.parse_args()

    if options.list:
        for variant in variants().values():
            print(f"{variant.name:28} {variant.kind:12} {variant.summary}")
        return
    try:
        with suppress(KeyboardInterrupt), serve(*options.variant, port=options.port) as app:
            if options.storage_state:
                options.storage_state.parent.mkdir(parents=True, exist_ok=True)
                options.storage_state.write_text(json.dumps(app.storage_state()), encoding="utf-8")
            print(f"Fernway is at {app.url}\nSign in as {DEMO_EMAIL} with the password {DEMO_PASSWORD}", flush=True)
            threading.Event().wait()
    except ValueError as error:
        parser.error(f"{error} (see --list)")
    except (OSError, OverflowError) as error:
        parser.error(f"could not start on port {options.port}: {error}")


if __name__ == "__main__":
    main()
