import json


def objects(output):
    return [json.loads(line) for line in output.splitlines()]
