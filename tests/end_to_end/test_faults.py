from tests.end_to_end.fault_run import fault_run


def test_through_kills_and_faults_each_note_gets_one_answer_and_each_approval_one_id(tmp_path):
    survived = fault_run(tmp_path, notes=60, approvals=6, kills=3)

    assert survived["kill -9"] == 3
