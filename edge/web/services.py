"""All that the pages are given by the daemon."""

from __future__ import annotations

from dataclasses import dataclass

from edge.operations.commission.steps import Guide
from edge.operations.running import Running
from edge.web.history import History
from edge.web.jobs import Jobs
from edge.web.sessions import Sessions
from edge.web.uploads import Uploads

SHARED = "nightgate.shared"
"""In the WSGI environment of a request that came by the shared port."""


@dataclass(frozen=True)
class Services:
    running: Running
    sessions: Sessions
    history: History
    uploads: Uploads
    jobs: Jobs
    guide: Guide
