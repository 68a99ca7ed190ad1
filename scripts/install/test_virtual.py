"""An SD card's life in QEMU, whose own kernel enforces what a container cannot.

It has a FAT boot partition, serial numbers, udev, a V4L2 test camera and a USB serial adapter.
"""

import json
import socket
import subprocess
from contextlib import contextmanager

from machines import CLEAN, Chroot, eventually
from support.peers import OFF
from support.site import run

CONFIG = """
[cameras.vis]
driver = "v4l2"
path = "/dev/video0"
[door]
driver = "lcus"
port = "/dev/ttyUSB0"
"""
# Runs commands for the test, over the second serial port.
AGENT = """
import json, subprocess, tty
port = open("/dev/ttyS1", "r+b", 0)
tty.setraw(port)
print(file=(answers := open("/dev/ttyS1", "w", 1)))
for line in port:
    done = subprocess.run(json.loads(line), capture_output=True, text=True)
    print(json.dumps([done.returncode, done.stdout, done.stderr]), file=answers)
"""
FILES = {
    "srv/agent.py": AGENT,
    "etc/systemd/system/agent.service": "[Service]\nExecStart=/usr/bin/python3 /srv/agent.py\n",
    "etc/modules-load.d/camera.conf": "vivid\n",
    "etc/fstab": "/dev/nvme0n1p1 /boot/firmware vfat defaults 0 0\n",
}


class VirtualMachine(Chroot):
    def __call__(self, *words):
        print(json.dumps([*CLEAN, *words]), file=self.agent, flush=True)
        status, out, errors = json.loads(self.agent.readline())
        assert status == 0, out + errors
        return subprocess.CompletedProcess(words, status, out, errors)

    @contextmanager
    def booted(self, disk, board, card):
        options = f"""
            -machine q35,accel=tcg -cpu Nehalem -m 2G -nodefaults -display none -no-reboot
            -kernel {self.root}/vmlinuz -initrd {self.root}/initrd.img
            -uuid 00000000-0000-0000-0000-{board:012}
            -drive file={disk},format=raw,if=none,id=card -device nvme,drive=card,serial={card}
            -device qemu-xhci -chardev file,id=relay,path={disk}.relay -monitor stdio
            -serial file:{disk}.console -serial unix:{disk}.agent{card}{board},server=on
        """
        kernel = "root=/dev/nvme0n1p2 rw console=ttyS0 systemd.wants=agent.service"
        command = ["qemu-system-x86_64", *options.split(), "-append", kernel]
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as self.qemu,
            socket.socket(socket.AF_UNIX) as port,
        ):
            try:
                eventually(lambda: port.connect_ex(f"{disk}.agent{card}{board}") == 0)
                port.settimeout(1200)
                self.agent = port.makefile("rw")
                self.agent.readline()
                # Waits for the job that the boot began. Polling would starve the emulator.
                self("sh", "-c", "systemctl is-system-running --wait || true")
                assert self.unit("SubState") == "running"
                yield
            finally:
                # As at a gate, the power is simply cut.
                self.qemu.kill()

    def identity(self):
        status = json.loads(self("nightgate", "status", "--json").stdout)
        keys = self(
            "find", "/var/lib/nightgate", "-name", "secret.key", "-exec", "cksum", "{}", ";"
        )
        return status["terminal"], keys.stdout


def flash(root, disk, settings):
    run("truncate", "--size=3G", disk)
    run("sfdisk", disk, input="1M,63M,c\n64M,,83\n")
    run("mkfs.vfat", "-F16", "-s4", "--offset=2048", disk, 63 * 1024)
    run("mcopy", "-s", "-i", f"{disk}@@1M", settings, "::")
    run("mkfs.ext4", "-F", "-d", root, "-E", f"offset={64 << 20}", disk, "2900M")


def test_first_boot_devices_repair_and_clone(root, kits, tmp_path):
    run("chroot", root, "apt-get", "install", "-y", "--no-install-recommends", "linux-image-amd64")
    run("python3", "-IS", kits("here") / "install.py", "--root", root)
    for name, text in FILES.items():
        (root / name).write_text(text)
    settings, disk = tmp_path / "nightgate", tmp_path / "card"
    settings.mkdir()
    (settings / "nightgate.toml").write_text(CONFIG)
    (settings / "password").write_text("correct horse")
    flash(root, disk, settings)

    board = VirtualMachine(root)
    with board.booted(disk, board=1, card=1):
        assert board("cat", "/etc/nightgate/password").stdout == "correct horse"
        with disk.open("rb") as file:
            assert b"correct horse" not in file.read(64 << 20)
        process = board.unit("MainPID")
        eventually(lambda: "/dev/video0" in board("ls", "-l", f"/proc/{process}/fd").stdout)
        print("device_add usb-serial,chardev=relay", file=board.qemu.stdin, flush=True)
        eventually(lambda: OFF in disk.with_suffix(".relay").read_bytes(), 300)
        properties = board("udevadm", "info", "/dev/ttyUSB0").stdout
        assert "ID_MM_DEVICE_IGNORE=1" in properties
        assert board.unit("MainPID") == process
        print(board("nightgate", "status").stdout, board("journalctl", "-u", "nightgate*").stdout)
        board("nightgate", "people", "add", "Ada", "/srv/visit/ada.jpg")
        first = board.identity()
    with board.booted(disk, board=2, card=1):
        assert board.identity() == first
        assert board.sql("SELECT name FROM people") == [["Ada"]]
    with board.booted(disk, board=3, card=2):
        assert board.sql("SELECT name FROM people") == []
        board("nightgate", "people", "add", "Ada", "/srv/visit/ada.jpg")
        assert set(board.identity()).isdisjoint(first)
