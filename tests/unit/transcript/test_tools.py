import pytest

from compactd.transcript.tools import describe_call

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-old\n+new\n*** End Patch"


def shell(command, **arguments):
    return describe_call("c", "bash", {"command": command} | arguments)


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("cat a.py 'my notes.md'", ["a.py", "my notes.md"]),
        ("head -n 20 a.py | tail -5", ["a.py"]),
        ("nl -ba src/a.py | sed -n '10,40p'", ["src/a.py"]),
        ("sed -n -e 1p -e /x/p a.py", ["a.py"]),
        ("cd src && cat ../a.py b.py", ["a.py", "src/b.py"]),
        ("cat *.py $FILE /dev/null /tmp/out.log", []),
        ("echo 'cat a.py' # cat b.py", []),
        (["bash", "-lc", "cat a.py"], ["a.py"]),
    ],
)
def test_files_that_a_command_reads(command, reads):
    assert (list(shell(command).reads), shell(command).writes) == (reads, ())


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("echo x >> a.txt 2>&1", ["a.txt"]),
        ("make > /dev/null 2> /tmp/log", []),
        ("sed -i '' 's/a/b/' a.py", ["a.py"]),
        ("sed -i -e s/a/b/ -e s/c/d/ a.py", ["a.py"]),
        ("perl -pi -e 's/a/b/' a.py", ["a.py"]),
        ("cp a.py b.py && git mv c.py d.py", ["b.py", "c.py", "d.py"]),
        ("cat > a.sh <<'EOF'\necho x > inner.txt\nEOF", ["a.sh"]),
        (f"cd src && apply_patch <<'EOF'\n{PATCH}\nEOF", ["src/a.py", "src/b.py"]),
        (["apply_patch", PATCH], ["a.py", "b.py"]),
        ("git apply <<'EOF'\n--- a/a.py\n+++ b/a.py\n@@\n--- a/b.py\n+++ /dev/null\nEOF", ["a.py", "b.py"]),
        (
            "python - <<'EOF'\np = Path('a.py')\np.write_text(p.read_text())\nopen('b.py').read()\nEOF",
            ["a.py"],
        ),
        ("python3 -c \"open('a.py', 'w').write('x')\"", ["a.py"]),
        ("python3 -c \"f = open('a.py', 'w')\"", ["a.py"]),
        ("python - <<'EOF'\np = 'a.py'\np = other()\nopen(p, 'w')\nEOF", []),
        ("cat > fix.py <<'EOF'\nopen('a.py', 'w')\nEOF\npython fix.py", ["fix.py", "a.py"]),
        ("cat > fix.py <<'EOF'\nopen('a.py', 'w')\nEOF\npython other.py", ["fix.py"]),
    ],
)
def test_files_that_a_command_changes(command, writes):
    assert list(shell(command).writes) == writes


def test_paths_are_taken_from_the_calls_directory():
    assert shell("cat a.py", workdir="/app").reads == ("/app/a.py",)


def test_a_here_document_is_the_whole_file_unless_it_is_appended():
    assert shell("cat > plan.md <<'EOF'\n# Plan\nEOF").changes == (("plan.md", None, "# Plan\n"),)
    assert shell("cat >> plan.md <<'EOF'\nMore\nEOF").changes == (("plan.md", "", "More\n"),)
