"""What a name says about the value that it is given.

The lists hold the words that configuration files, SDKs and HTTP APIs commonly use. A name is read as words,
so one entry serves `DB_PASSWORD`, `dbPassword` and `db.password`.
"""

from enum import Enum, auto

from compactd.redaction.looks import words


class Holds(Enum):
    # Any literal may be one.
    PASSWORD = auto()
    # A person or a machine may have made it up.
    SECRET = auto()
    # A machine made it up.
    TOKEN = auto()
    # It may be a secret, if it is long and random.
    PERHAPS = auto()
    # As PERHAPS, but it is more often a hash or an id.
    SELDOM = auto()


# By how a word ends, since some names run their words together: PGPASSWORD, authtoken.
ENDINGS = {
    "password": Holds.PASSWORD,
    "passwort": Holds.PASSWORD,
    "passwd": Holds.PASSWORD,
    "passphrase": Holds.PASSWORD,
    "passcode": Holds.PASSWORD,
    "pass": Holds.PASSWORD,
    "pwd": Holds.PASSWORD,
    "pw": Holds.PASSWORD,
    "psk": Holds.PASSWORD,
    "secret": Holds.SECRET,
    "credential": Holds.TOKEN,
    "credentials": Holds.SECRET,
    "creds": Holds.SECRET,
    "token": Holds.TOKEN,
    "auth": Holds.TOKEN,
    "authorization": Holds.TOKEN,
    "key": Holds.PERHAPS,
    "keys": Holds.PERHAPS,
    "tokens": Holds.PERHAPS,
    "secrets": Holds.PERHAPS,
}
# Each of the endings holds one of these patterns, which are listed with their hints. The last two are common
# inside names, such as `tokenizer`, where they count only if a long value follows.
_LAST_OR_LONG = r"(?:(?![a-z_.-])|(?=[\w.-]{0,40}+\W{1,12}(?:value\W{1,4}|[a-z]{3,9}[ ])?[\w+/.~-]{12}))"
STEMS = {
    "p(?:ass|w|sk)": ("pass", "pw", "psk"),
    "cre[td]": ("cret", "cred"),
    "ke[yn]" + _LAST_OR_LONG: ("key", "ken"),
    "auth(?:orization)?" + _LAST_OR_LONG: ("auth",),
}

_FILE_ENDINGS = (".json", ".yaml", ".yml", ".js", ".ts", ".py", ".go", ".md")
_NOT_ENDINGS = frozenset("bypass compass surpass overpass subpass monkey turkey hotkey oldpwd".split())
# Before `key`, these make it a secret.
_SECRET_KEYS = frozenset(
    """
    api secret private access auth signing encryption master license licence account shared preshared client
    app subscription admin service session consumer hmac jwt aes crypto deploy
    """.split()
)
# Just before the word, these make it something else: a public key, a page token, a render pass.
_HARMLESS_BEFORE = frozenset(
    """
    public pub publishable site host cache primary foreign partition sort row idempotency object storage
    routing dedupe dedup lookup index query map group translation message fingerprint gpg pgp recv page next
    continuation pagination cursor sync cancel cancellation design color first second last single multi render
    tests test will should must all proxy
    """.split()
)
# Anywhere before a password, these make it a label or a switch: forgotPassword, SHOW_PASSWORD.
_ABOUT_BEFORE = frozenset(
    """
    forgot forgotten reset change show hide enter invalid wrong incorrect missing weak has is use require
    allow ask prompt no skip label error err msg existing validate check update toggle
    """.split()
)
# After the word, these make it a fact about a secret: token_id, PASSWORD_FILE.
_ABOUT_AFTER = frozenset(
    """
    id ids name names file path dir url uri endpoint type kind ref arn header prefix hash digest sha checksum
    fingerprint address addr mint version regex pattern format length count size alias uuid guid env var
    commit
    """.split()
)
# After the word, these change nothing: SECRET_KEY_BASE, PASSWORD_PROD.
_SAME_AFTER = frozenset(
    "base value data string str raw plain prod production staging stage dev live old new backup b".split()
)


def held_by(name: str) -> Holds | None:
    if name.endswith(_FILE_ENDINGS):
        return None
    spelt = [word for word in words(name) if not word.isdigit()]
    while spelt and spelt[-1] in _SAME_AFTER:
        spelt.pop()
    for position in reversed(range(len(spelt))):
        if ending := _ending(spelt[position]):
            joined = spelt[position].removesuffix(ending)
            before = [*spelt[:position], joined] if joined else spelt[:position]
            return _held(ending, before, spelt[position + 1 :])
    return None


def _ending(word: str) -> str | None:
    return None if word in _NOT_ENDINGS else next(filter(word.endswith, ENDINGS), None)


def _held(ending: str, before: list[str], after: list[str]) -> Holds | None:
    holds, previous = ENDINGS[ending], before[-1] if before else ""
    if _ABOUT_AFTER.intersection(after):
        return None
    if previous in _HARMLESS_BEFORE and ending in ("key", "keys", "token", "pass"):
        # STORAGE_KEY names a slot in a browser, and opens an account at Azure.
        return Holds.SELDOM if previous in ("storage", "primary", "proxy", "test") else None
    if after:
        return Holds.SELDOM if ending in ("key", "auth") and previous not in _SECRET_KEYS else Holds.PERHAPS
    if ending == "key":
        return Holds.SECRET if previous in _SECRET_KEYS else Holds.PERHAPS if before else Holds.SELDOM
    if holds in (Holds.PASSWORD, Holds.SECRET) and _ABOUT_BEFORE.intersection(before):
        return Holds.TOKEN
    # By themselves these are also a test's result, a directory and a verb.
    return Holds.SECRET if ending in ("pass", "pwd", "pw") and not before else holds
