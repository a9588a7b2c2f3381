"""The built-in extracts, by the names that specs use. `spec.model.MECHANICAL_EXTRACTS` describes them."""

from compactd.views.base import FactView
from compactd.views.commands import Commands
from compactd.views.errors import Errors
from compactd.views.files import Files
from compactd.views.now import Now
from compactd.views.plan import Plan
from compactd.views.replies import Replies
from compactd.views.story import Story
from compactd.views.symbols import Symbols
from compactd.views.user_messages import UserCorrections, UserMessages

BUILT_IN: dict[str, FactView] = {
    "now": Now(),
    "user-messages": UserMessages(),
    "user-corrections": UserCorrections(),
    "story": Story(),
    "file-awareness": Files(),
    "symbols": Symbols(),
    "error-observations": Errors(),
    "commands": Commands(),
    "plan": Plan(),
    "replies": Replies(),
}
