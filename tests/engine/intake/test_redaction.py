import pytest

from explorer.engine.intake.redaction import redact

SECRETS = {
    "block": "kind: Secret\ndata:\n  a: hunter2\n  b: |\n    é\n    hunter2\ntype: kept\n",
    "kind last": "stringData: {a: hunter2}\ntype: kept\nkind: Secret\n",
    "json list": '{"kind": "List", "items": [{"kind": "Secret",\n"data": {"a": "hunter2"}}, {"data": {"a": "kept"}}]}',
    "typed list": "kind: SecretList\nitems:\n- data: {a: hunter2}\n  type: kept\n",
    "last applied": "kind: Secret\ntype: kept\nmetadata:\n  annotations:\n"
    '    kubectl.kubernetes.io/last-applied-configuration: |\n      {"data": {"a": "hunter2"}}\n',
    "broken": "kind: Secret\ntype: kept\nmetadata: [\ndata:\n  a: hunter2\n\tb: hunter2\n",
}


@pytest.mark.parametrize("text", SECRETS.values(), ids=SECRETS)
def test_a_secret_is_blanked_and_every_line_keeps_its_number(text):
    blanked = redact(text)
    assert "hunter2" not in blanked
    assert "kept" in blanked
    assert blanked.count("\n") == text.count("\n")
