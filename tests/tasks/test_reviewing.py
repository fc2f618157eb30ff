import pytest

from tests.support.chats import with_chats
from tests.support.space import scenarios
from workbench.errors import WorkbenchError
from workbench.tasks.reviewing import Reviewer, run_to_end

SUITE = "suites/s/suite.toml"


def judged(space, *names):
    rubrics = {"kind": {"text": "It is kind."}, "short": {"text": "It is short."}}
    with_chats(space).suite(scenarios(3, rubrics=["kind", "short"]), rubrics=rubrics)
    for name in names:
        space.run(name=name)
    space.write("calls", "")


def reviewer_of(space, *in_view):
    return Reviewer(
        space.workspace, space.root / "suites/s", in_view=[space.stored(name) for name in in_view]
    )


def reword(reviewer, rubric, text):
    reviewer.save(reviewer.draft(None, rubric), text)


def test_only_the_calls_that_were_shown_are_made_and_the_run_in_view_still_compares(space):
    judged(space, "base", "older", "newest")
    space.cli("pin", "base")
    reviewer = reviewer_of(space, "older", "base")
    reword(reviewer, "kind", "It is very kind.")
    shown = run_to_end(reviewer.plan())
    space.replace(SUITE, "It is short.", "It is very short.")
    again = run_to_end(reviewer.ask_judge(shown))
    assert (shown.calls_needed, again.calls_needed, space.read("calls")) == (3, 6, "")
    finished = run_to_end(reviewer.ask_judge(again))
    assert len(space.read("calls")) == 6
    assert finished.comparisons.after.candidate.name == "older"
    reviewer.accept(finished)
    assert space.cli("compare", "older").code == 0


def test_changed_verdicts_that_move_no_score_are_not_called_flips(space):
    judged(space)
    space.replace(SUITE, "It is short.", "It is rude.")
    space.run()
    space.commit()
    space.replace(SUITE, "It is kind.", "It is rude too.")
    assert space.cli("review", "s", "--commit").code == 0
    message = space.git("log", "-1")
    assert (
        "0 flips" in message and "changes 3 of its 3 verdicts" in message and "3 of those flip no" in message
    )


def test_discard_never_takes_back_what_was_changed_elsewhere_or_committed(space):
    judged(space)
    reword(reviewer_of(space), "kind", "First.")
    space.replace(SUITE, "It is short.", "By hand.")
    with pytest.raises(WorkbenchError, match="changed elsewhere"):
        reviewer_of(space).discard()
    by_hand = space.read(SUITE)
    reword(reviewer_of(space), "kind", "Second.")
    with reviewer_of(space).editing(space.root / SUITE):
        space.replace(SUITE, "Second.", "In the editor.")
    reviewer_of(space).discard()
    assert space.read(SUITE) == by_hand
    reword(reviewer_of(space), "kind", "Committed.")
    space.commit()
    with pytest.raises(WorkbenchError, match="No edit"):
        reviewer_of(space).files_to_restore()
