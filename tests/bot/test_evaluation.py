from agent.explanation import contradiction, explain
from bot.config import load_config
from bot.evaluation import scoring
from bot.evaluation.explanations import sample_decisions
from bot.evaluation.readers import note_reader
from bot.evaluation.sets import SHIPPED, ZONES, load_notes


def test_the_rules_meet_their_targets_on_the_held_out_notes():
    reader = note_reader(None, load_config(ZONES).finder())

    result = scoring.summarise(
        "rules", [[scoring.attempt(reader, n) for n in load_notes(SHIPPED["held-out"])]]
    )

    assert result["right"]["share"] >= 0.70
    assert result["harmful"]["share"] <= 0.06


def test_the_template_always_passes_its_own_check():
    decisions = sample_decisions(150, ["Two Bridges", "Zone 7", "Surge Street"])

    assert [explain(each) for each in decisions if contradiction(explain(each), each)] == []
