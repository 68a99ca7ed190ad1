"""`nightgate people`."""

from edge.cli import privacy
from edge.cli.people import adding, editing, importing, showing
from edge.cli.shell import new_app

app = new_app("Enrol, import, list, change and erase people.")
app.command()(adding.add)
app.command("import")(importing.import_)
app.command("list")(showing.list_)
app.command()(showing.show)
app.command("set")(editing.set_)
app.command()(editing.rename)
app.command()(privacy.consent)
app.command()(showing.export)
app.command()(editing.remove)
