"""Copies of the shipped bundle, to alter."""

import json
import shutil

from edge.bundle.loader import SHIPPED


def copy_bundle(folder, edit=lambda manifest: None):
    shutil.copytree(SHIPPED, folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    edit(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder
