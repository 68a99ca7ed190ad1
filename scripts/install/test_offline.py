"""The kit in a clean Debian root, with no network and no running systemd."""

import json

from machines import AS_SERVICE, DESTRUCTIVE, MIGRATION, SCHEMA_VERSION, Chroot
from support.paths import ROOT
from support.site import run


def test_install_upgrade_failed_upgrade_and_uninstall(root, kits):
    board, kit = Chroot(root), kits("here")
    assert "is installed" in board(*board.carry(kit)).stdout

    # An installer's photo, in a home folder that nobody else may enter.
    board("useradd", "--create-home", "--key", "HOME_MODE=0700", "pi")
    board("install", "-o", "pi", "-m", "600", "/srv/visit/ada.jpg", "/home/pi")
    board(*AS_SERVICE, "cat", "/home/pi/ada.jpg", status=1)
    board("env", "-C", "/home/pi", "nightgate", "people", "add", "Ada", "ada.jpg")
    board("nightgate", "arm", "--force")
    board("nightgate", "backup", "/home/pi/gate.backup", input="a long passphrase")
    assert "No camera is set up" in board("nightgate", "init", status=2).stderr
    assert board("find", "/var/lib/nightgate", "!", "-user", "nightgate").stdout == ""
    as_pi = ("runuser", "-u", "pi", "--", "nightgate")
    assert "render" in board("id", "nightgate").stdout
    assert "with sudo" in board(*as_pi, "people", "list", status=2).stderr
    board(*as_pi, "--help")
    assert board.replay_grants() == ["Ada"]

    events = board.events()
    assert "upgraded" in board(*board.carry(kit, "2", {MIGRATION: "CREATE TABLE new (a)"})).stdout
    assert (board.version, board.sql("PRAGMA user_version")) == ("2", [[SCHEMA_VERSION + 1]])
    assert board.events() == events

    failures = {
        "does not import": {"edge/bundle/loader.py": "import absent"},
        "fails after destroying people": {
            MIGRATION: "",
            "edge/store/schema/999_a.sql": DESTRUCTIVE,
            "edge/store/schema/999_b.sql": "nonsense",
        },
        "is older than the database": {},
    }
    for appended in failures.values():
        command = board.command(*board.carry(kit, "3", appended))
        # The message may quote the failed release's own traceback.
        assert "failed:" in run("sh", "-c", '"$@" 2>&1', "-", *command, status=2).stdout
        assert (board.version, board.sql("PRAGMA user_version")) == ("2", [[SCHEMA_VERSION + 1]])
        assert board.events() == events
        assert len([*(root / "opt/nightgate").iterdir()]) == 2
        assert not any((root / "var/lib/nightgate-install").iterdir())
    assert board.replay_grants() == ["Ada"]

    board("/opt/nightgate/current/bin/uninstall")
    assert not [*root.glob("usr/local/**/nightgate*.*"), *root.glob("opt/*")]
    board(*board.carry(kit, "2", {MIGRATION: ""}))
    assert board.replay_grants() == ["Ada"]
    board("/opt/nightgate/current/bin/uninstall", "--purge")
    assert not [*root.glob("var/lib/nightgate*"), *root.glob("etc/nightgate*")]
    board("id", "nightgate", status=1)


def test_a_login_called_nightgate_is_left_alone(root, kits):
    board = Chroot(root)
    board("useradd", "nightgate")
    installer = board.carry(kits("here"))
    assert "Someone logs in as nightgate" in board(*installer, status=2).stderr
    board(*installer, "--uninstall", "--purge")
    board("id", "nightgate")


def test_the_kit_installs_its_bundle(root, kits):
    board = Chroot(root)
    board(*board.carry(kits("here", "--bundle", ROOT / "models")))
    assert board("nightgate", "bundle", "show").stdout.startswith("/var/lib/nightgate/bundles/")


def test_packages_built_for_the_systems_numpy_still_work(root, kits):
    """Debian has no picamera2. Its pandas breaks in the same way beside another major NumPy."""
    run("chroot", root, "apt-get", "install", "-y", "--no-install-recommends", "python3-pandas")
    board = Chroot(root)
    board(*board.carry(kits("here")))
    code = "import cv2, json, pandas; print(json.dumps([cv2.__file__, pandas.__file__]))"
    ours, theirs = json.loads(board("/opt/nightgate/current/bin/python", "-Ic", code).stdout)
    assert ours.startswith("/opt/nightgate/")
    assert theirs.startswith("/usr/lib/python3/")
