"""What only Pi's terminal UI has: the footer, completion and the Escape key."""

from support.pi import turns
from support.pi_host import prepare, until, write_session
from support.terminal import terminal_running


def test_the_footer_completion_and_escape(home, model, workspace, session_file):
    model.delays["extract"] = 600
    launch = prepare(home, model, write_session(session_file, workspace, turns(8)))
    with terminal_running(*launch, workspace) as terminal:
        terminal.expect(r"compactd \d+%")

        terminal.press("/compaction-use ", "r")
        terminal.expect("→ reviewing")
        terminal.press("Tab")
        terminal.expect("/compaction-use reviewing")
        terminal.press("Enter")
        terminal.expect("The compaction spec is reviewing")

        terminal.press("/autocompact preview", "Enter")
        (request,) = until(lambda: model.asked("extract"))
        terminal.expect("Running the spec")
        terminal.press("Escape")
        terminal.expect("Cancelled")
        until(lambda: request.abandoned)
