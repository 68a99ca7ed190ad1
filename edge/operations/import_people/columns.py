"""Which of our columns each header means."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import product

from edge.errors import InputError
from edge.store.spelling import plain_words

IGNORE = "ignore"
MAX_HEADER = 80


def _each(firsts: str, seconds: str) -> str:
    return ",".join(map(" ".join, product(firsts.split(","), seconds.split(","))))


_WHO = "employee,emp,staff,personnel,person,user,member,student,worker,cardholder,payroll,external"
_NUMBER = "id,number,no,nr,num,code"
_HEADERS = {
    "name": _each(f"{_WHO},full,display", "name") + ",nom complet,nombre completo,"
    "name,nom,nombre,nome,naam,namn,имя,фио,姓名,氏名,名前,이름,employee,person,cardholder",
    "first name": "first name,given name,forename,vorname,prenom,voornaam,first",
    "middle name": "middle name,middle initial",
    "last name": "last name,surname,family name,nachname,familienname,nom de famille,apellido,"
    "apellidos,cognome,achternaam,last",
    "id": _each(_WHO, _NUMBER) + ",personalnummer,personalnr,matricule,id number,id,number",
    "nightgate id": "nightgate id",
    "photo": _each("photo,picture,image,foto", ",s,file,files,file name,path,url,name")
    + ",portrait,headshot,face,bild,imagen,фото,照片,写真,사진,file,file name,path",
    "groups": _each(",access,door,user,security", "group,groups,group name,group names")
    + ",access level,access levels,gruppe,gruppen,zutrittsgruppe,zutrittsgruppen,groupe,groupes,"
    "grupo,grupos",
    "card": _each("card,badge,fob,rfid,credential,wiegand,access card", f",{_NUMBER}")
    + ",karte,kartennummer,ausweisnummer,carte,tarjeta",
    "facility": "facility code,site code",
    "valid from": _each("valid,access,active,effective,contract", "from,start")
    + ",employment start date,contract start date,first working day,startdatum,eintrittsdatum"
    + ",start date,activation date,first day,not before,gültig ab,gültig von,eintritt,"
    "date de début,válido desde,from,start,starts,hire date",
    "valid until": _each("valid,access,active,effective,contract", "until,to,till,through,thru,end")
    + ","
    + _each("expiry,expiration,expires,end,leaving,leave,termination,exit,finish", "date,on,at")
    + ",last working day,date left,date of leaving,end of contract,end of employment,"
    "employment end date,contract end date,enddatum,ablaufdatum,austrittsdatum"
    + ",expiry,expiration,expires,last day,not after,gültig bis,austritt,date de fin,válido hasta,"
    "until,to,end,ends",
    "suspended": _each(
        ",is,account", "suspended,disabled,deactivated,blocked,inactive,revoked,terminated,locked"
    )
    + ",leaver,is leaver,suspend,gesperrt,suspendu,suspendido",
    "active": "active,is active,active employee,account enabled,enabled,aktiv,actif,activo",
    "status": _each(f",{_WHO},employment,access,account,card,badge", "status") + ",statut,estado",
    "extra time": "extra time,extended time,extended unlock,extended access,long unlock,ada",
    "consent": "consent,consented,consent given,biometric consent,gdpr consent,einwilligung,"
    "consentement,consentimiento",
    "consent date": "consent date,date of consent,consented on,consent given on,consent signed",
    "consent until": _each("consent", "until,valid until,expiry,expires,expiry date,end"),
    "consent notice": "consent notice,consent version,notice version,privacy notice,consent form",
    "consent purpose": "consent purpose",
}
COLUMNS = tuple(_HEADERS)
# These give way to a more telling header, as `ID` does to `Employee ID`.
_VAGUE = {
    *("employee", "person", "cardholder", "username", "id", "number", "userid"),
    *("file", "filename", "path", "hiredate"),
}
# If one of these were overlooked, people would get more access than the list gives them.
_LIMITS = ("groups", "valid from", "valid until", "suspended", "active", "status", "consent")
_SOUNDS_LIKE = {
    "consent": "consent|einwillig|withdr|widerruf|opt(ed)? ?out",
    "valid from": r"\b(start|begin)|g.ltig ?(ab|von)",
    "valid until": r"\bvalid|expir|\b(end|ends|ended|until|exit|finish|leaving|departure)\b|"
    r"last (\w+ )?day|termination|ablauf|austritt|ende\b|befrist|g.ltig",
    "suspended": r"suspen|disabl|(de|in)a[ck]tiv|block|revok|terminated|leaver|sperr|"
    r"\b(left|locked|banned|barred|archived|deleted)\b",
    "active": r"\b(active|aktiv|enabled|employed)\b",
    "status": "(?<!marital )status",
    "groups": r"\b(access|doors?|schedules?|(?<!time )zones?|areas?|rights)\b|permission|"
    r"privilege|clearance|(?<!blood )group|gruppe|zutritt|berechtig",
}
# A yes in such a column means the opposite of a yes in the one that it sounds like.
_REVERSED = r"withdr|revo|refus|declin|opt(ed)? ?out|widerruf|^(no|not)\b|\b(denied|excluded)\b"


def _key(header: str) -> str:
    """Less any hint, as in `Valid until (optional)`."""
    return "".join(plain_words(re.sub(r"\(.*\)|\[.*\]", "", header[:MAX_HEADER])))


_MEANINGS = {_key(each): column for column, all_ in _HEADERS.items() for each in all_.split(",")}


class Headers:
    """`told` is what the operator says that some headers mean."""

    def __init__(self, told: Mapping[str, str]) -> None:
        self._told = {_key(header): _column(meaning) for header, meaning in told.items()}

    def meaning(self, header: str) -> str | None:
        key = _key(header)
        return self._told.get(key) or _MEANINGS.get(key)

    def score(self, cells: Sequence[str]) -> int:
        """How many columns the row would give as a header. 0 without one for names."""
        found = {self.meaning(cell) for cell in cells if cell} - {None, IGNORE}
        return len(found) if found & {"name", "first name", "last name"} else 0

    def positions(self, cells: Sequence[str]) -> dict[str, int]:
        if absent := self._told.keys() - set(map(_key, cells)):
            raise InputError(f"No header is called {min(absent)!r}. Check --column.")
        found: dict[str, int] = {}
        for place in sorted(range(len(cells)), key=lambda place: self._rank(cells[place])):
            if (column := self.meaning(cells[place])) is None or column == IGNORE:
                continue
            first = found.setdefault(column, place)
            gives_way = self._rank(cells[place]) > max(self._rank(cells[first]), column in _LIMITS)
            if first != place and not gives_way:
                raise InputError(
                    f"Both {cells[first]!r} and {cells[place]!r} could be the {column}. Rename or "
                    f'delete one, or give --column "{cells[place]}={IGNORE}".'
                )
        for header in cells:
            if not self.meaning(header):
                _check_harmless(header, found)
        return found

    def _rank(self, header: str) -> int:
        return 0 if _key(header) in self._told else 2 if _key(header) in _VAGUE else 1


def _column(meaning: str) -> str:
    if not (column := IGNORE if _key(meaning) == IGNORE else _MEANINGS.get(_key(meaning))):
        raise InputError(f"There is no column {meaning!r}. Use {', '.join(COLUMNS)} or {IGNORE}.")
    return column


def _check_harmless(header: str, found: Collection[str]) -> None:
    words = " ".join(plain_words(header[:MAX_HEADER]))
    if not (near := _near_limit(header, words)):
        return
    ignore = f'give --column "{header}={IGNORE}"'
    if near in found or re.search(_REVERSED, words):
        raise InputError(
            f"The column {header!r} may limit someone's access, and would not be read. Put what it "
            f"says in the {near!r} column and delete it. If it does not, {ignore}."
        )
    raise InputError(
        f"Is the column {header!r} the {near!r} column? If so, call it that, or give "
        f'--column "{header}={near}". If not, {ignore}.'
    )


def _near_limit(header: str, words: str) -> str | None:
    limits = [key for key, column in _MEANINGS.items() if column in _LIMITS]
    for key in difflib.get_close_matches(_key(header), limits, 1, cutoff=0.82):
        return _MEANINGS[key]
    return next((column for column, sound in _SOUNDS_LIKE.items() if re.search(sound, words)), None)
