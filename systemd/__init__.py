"""The units and the installer. They ship as the package `nightgate_systemd`."""
