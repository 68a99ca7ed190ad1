"""The commands. Each imports what it needs when it runs, so that the quick ones start quickly."""

from __future__ import annotations

import gc
import os
import signal


def main() -> None:
    # Until there is something to unwind, Ctrl-C ends the process with no traceback.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Read when NumPy is imported. Its spare threads would spin, for sums too small to share.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At the usual 700, the collector takes a third of the time to load a large gallery.
    gc.set_threshold(100_000)
    from edge.cli import (
        arming,
        backup,
        bench,
        bundle,
        calibrate,
        commission,
        console,
        demo,
        doctor,
        door,
        events,
        flash,
        fleet,
        fleet_views,
        init,
        inspection,
        kit,
        people,
        privacy,
        rules,
        status,
        terminal,
        version,
    )
    from edge.cli.shell import new_app, run_app

    app = new_app("A face-recognition door terminal that works in the dark.")
    app.callback()(version.options)
    app.command()(demo.demo)
    app.command()(init.init)
    app.command()(doctor.doctor)
    app.command()(terminal.run)
    app.command()(terminal.replay)
    app.command()(inspection.inspect)
    app.add_typer(people.app, name="people")
    app.add_typer(rules.groups, name="groups")
    app.add_typer(rules.holidays, name="holidays")
    app.add_typer(rules.clock, name="clock")
    door.app.command()(flash.flash)
    app.add_typer(door.app, name="door")
    app.command()(status.status)
    for view in (fleet_views.status, fleet_views.people, fleet_views.events):
        fleet.app.command()(view)
    app.add_typer(fleet.app, name="fleet")
    app.command()(console.console)
    app.command()(commission.commission)
    app.command()(calibrate.calibrate)
    app.command()(arming.arm)
    app.command()(arming.disarm)
    app.command()(events.events)
    app.add_typer(privacy.app, name="privacy")
    app.command()(backup.backup)
    app.command()(backup.restore)
    app.add_typer(bundle.app, name="bundle")
    app.command()(bench.bench)
    app.command()(kit.kit)
    run_app(app)
