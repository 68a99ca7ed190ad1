"""A small part of the research data, in its layout."""

import shutil

from support.paths import DATA


def people(count):
    """Folders of those who have two or three aligned pictures."""
    folders = sorted(path for path in (DATA / "lfw-aligned").iterdir() if path.is_dir())
    return [path for path in folders if len(list(path.iterdir())) in (2, 3)][:count]


def small_data(folder):
    for person in people(50):
        shutil.copytree(person, folder / "lfw-aligned" / person.name)
        if (portraits := DATA / "lfw-portraits" / person.name).exists():
            shutil.copytree(portraits, folder / "lfw-portraits" / person.name)
    for person in (DATA / "nir-faces").glob("[01]*"):
        (folder / "nir-faces" / person.name).mkdir(parents=True)
        for picture in sorted(person.iterdir())[:2]:
            shutil.copy(picture, folder / "nir-faces" / person.name)
    return folder
