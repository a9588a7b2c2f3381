"""Secrets of any length that are known by where they stand.

A group's rules see the lines in whose lower case its key is found. A key is a pattern that opens with a hint.
"""

from collections.abc import Iterator

from compactd.redaction.looks import is_chosen, is_literal, is_long_token
from compactd.redaction.page import Page, Span
from compactd.redaction.rule import Rule, matches

# One word of a shell command. A quote that opens it is not part of the secret.
_WORD = r"""(?:\\?(?P<quote>["']))?(?P<secret>(?(quote)(?:(?!\\?(?P=quote)).){1,200}|[^\s"'`;|]{1,200}))"""
# The arguments up to an option, within one command.
_ARGUMENTS = r"(?![\w-])[^|;&]{0,300}?"
# With a user's name beside it, even a plain word is a password. A sentence about the two options has none.
_USER = (
    r"(?<![\w-])(?:-[uU]|--(?:user(?:name)?|login|email))[ =](?!(?:and|or|with|without|to)\b)[^\s-]\S{0,100}"
)
_OPTIONS = r"(?: --?\w[\w-]{0,40}(?:[ =][^\s-]\S{0,100})?){0,4}?"
_PASSWORD = r"--pass(?:word|wd)?"
# A password may hold `@` and `/` unescaped, but `host:8080/a@b` holds none.
_URL_PASSWORD = r"(?!\d{1,5}[/?#])(?P<secret>[^\s\"'/]{3,300}|[^\s\"'@]{3,100})@(?=[\w\[$%{<-])"


def option(programs: str, spelling: str) -> Rule:
    """The password that `programs` take after `spelling`, which is a pattern."""
    names = programs.split()
    pattern = rf"(?<![\w-])(?:{'|'.join(names)}){_ARGUMENTS}[ ]{spelling}{_WORD}"
    hints = [name for name in names if name == names[0] or names[0] not in name]
    return Rule(f"The password of {programs}", hints, pattern, is_literal)


_IN_ADDRESSES = (
    Rule("A password in a URL", ["://"], rf"://[^\s:/\"']{{0,100}}:{_URL_PASSWORD}", is_literal),
    Rule(
        "A token as a URL's user", ["://"], r"://(?P<secret>[\w-]{20,300})(?::[\w-]{0,20})?@", is_long_token
    ),
    Rule(
        "Go's MySQL address",
        ["@tcp(", "@unix("],
        r"\w:(?P<secret>[^\s:\"']{3,100})@(?:tcp|unix)\(",
        is_literal,
    ),
    Rule(
        "Oracle's user/password@host",
        ["sqlplus", "jdbc:oracle", "expdp", "impdp"],
        r"(?:(?:sqlplus|expdp|impdp)(?: -\w{1,9}){0,3} |:thin:)\w{1,40}/(?P<secret>[^\s@]{3,100})@",
        is_literal,
    ),
)
_IN_COMMANDS = (
    option("mysql mysqldump mysqladmin mysqlimport mariadb mariadb-dump 7z 7za unrar", "-p"),
    option("mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell", "-p ?"),
    option("sqlcmd bcp mosquitto_pub mosquitto_sub ipmitool zip unzip", "-P ?"),
    option("redis-cli valkey-cli", "-a "),
    option("ldapsearch ldapadd ldapmodify ldapwhoami add-generic-password", "-w ?"),
    option("ssh-keygen", "-[NP] "),
    option("htpasswd", r"-\w{0,3}b\w{0,3} (?:-\w+ ){0,3}(?:\S{1,200} ){1,2}(?=\S{1,200}(?:[ \r]*$| [|>&]))"),
    option("openssl", r"(?:-k |-pass(?:in|out|word)? pass:)"),
    Rule(
        "Any program's password, beside its user",
        ["--pass"],
        rf"(?:{_USER}{_OPTIONS} {_PASSWORD} |{_PASSWORD} (?=\S{{1,200}}{_OPTIONS} {_USER})){_WORD}",
        is_literal,
    ),
    Rule("sshpass", ["sshpass"], rf"sshpass -p ?{_WORD}", is_literal),
    Rule(
        "user:password for an HTTP or SMB client",
        ["curl", "http -", "https -", "smbclient", "lftp", "  -u ", "--user"],
        r"""(?:(?:curl|https?|smbclient|lftp)\b.{0,300}?|^[ \t]{0,40})"""
        r"""(?:[ ]|^)(?:-[a-zA-Z]{0,4}[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =])\\?["']?"""
        r"""[^\s:%,"']{0,100}[:%,](?!//)(?P<secret>[^\s"'\\]{3,200})""",
        is_literal,
    ),
    Rule("gh secret set", ["secret set"], rf"secret set{_ARGUMENTS} (?:-b ?|--body[ =]){_WORD}", is_literal),
    Rule("PowerShell", ["-asplaintext"], rf"(?i:ConvertTo-SecureString(?: -String)?) {_WORD}", is_literal),
)
_TAKES_A_SECRET = (
    r"sudo -S|-stdin|--with-token|env[ :](?:add|set|update)|secrets?(?: versions)?[ :](?:put|set|create|add)"
    r"|pass insert|keyring set|secret-tool store|vault (?:kv put|write)"
)
_PIPED_IN = (
    Rule(
        "A secret that is piped in",
        ["|"],
        rf"(?:echo|printf)(?: -n| ['\"]?%s['\"]?)? {_WORD}\\?[\"']? ?\|[^|]{{0,200}}?(?:{_TAKES_A_SECRET})",
        is_literal,
    ),
)

PLACES = {
    r"@(?<=[^\s\"'(]@)": _IN_ADDRESSES,
    # The options that those rules name.
    " -(?:[abkpuw]|[a-z]{1,3}[bu]|[ns] |-(?:auth|body|p|user))": _IN_COMMANDS,
    "login": (
        Rule("docker login and the like", [" -p"], rf" login{_ARGUMENTS} -p ?{_WORD}", is_literal),
        Rule(
            "login(user, password)", ["login("], rf"(?i:login)\([^,()]{{1,100}}, ?(?=[\"']){_WORD}", is_chosen
        ),
        Rule(
            "login: user / password",
            [" / "],
            r"(?i:login)(?: with| as| is)?:? \S{1,100} / (?P<secret>\S{6,100})",
            is_chosen,
        ),
    ),
    "echo ": _PIPED_IN,
    "printf ": _PIPED_IN,
    "<<<": (Rule("A here-string", ["<<<"], rf"(?:{_TAKES_A_SECRET})[^<|]{{0,200}}<<< ?{_WORD}", is_literal),),
    "chpasswd": (
        Rule(
            "chpasswd", ["chpasswd"], r"echo \\?[\"']?[\w$-]{1,40}:(?P<secret>[^\s\"'\\]{1,200})", is_literal
        ),
    ),
    ":5432:": (
        Rule(".pgpass", [":"], r":5432:[\w*-]{1,64}:[\w*-]{1,64}:(?P<secret>[^\s\"']{1,200})", is_literal),
    ),
    "mnemonic": (
        Rule(
            "A wallet's words",
            ["mnemonic"],
            r"(?i:mnemonic)\W{1,6}(?P<secret>[a-z]{3,8}(?: [a-z]{3,8}){11,23})",
            is_chosen,
        ),
    ),
    "identified ": (
        Rule(
            "SQL's IDENTIFIED BY",
            ["identified"],
            rf"(?:IDENTIFIED|(?<=['\"`] )identified|user \w{{1,40}} identified) "
            rf"(?i:(?:with \w{{1,40}} )?by) {_WORD}",
            is_literal,
        ),
    ),
}
_KEYS = {key.partition("(")[0]: key for key in PLACES}
HINTS = frozenset(_KEYS)


def spans(page: Page) -> Iterator[Span]:
    for hint in HINTS.intersection(page.hints):
        if lines := page.lines_with(_KEYS[hint], [hint]):
            yield from matches(page, lines, PLACES[_KEYS[hint]])
